/* The size of the OpenMP team. */
#ifndef WORKLOADS_COMMON_THREADS_H
#define WORKLOADS_COMMON_THREADS_H

/* Counted, because OMP_THREAD_LIMIT may grant fewer than omp_get_max_threads() says. */
static inline int threads_granted(void)
{
    int threads = 0;
#pragma omp parallel reduction(+ : threads)
    threads++;
    return threads;
}

#endif
