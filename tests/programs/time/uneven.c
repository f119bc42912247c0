/* The second of two OpenMP threads has four times the work of the first, which waits for it. */
#include <omp.h>
#include <string.h>

#include "spin.h"

static char buffer[1 << 22];

__attribute__((noinline)) void work(int part)
{
    SPIN(part ? "heavy" : "light", part ? 0.2 : 0.05); /* loop work */
}

int main(int count, char **words)
{
    (void)words;
    double waited = 0;
    for (int step = 0; step < 4; step++) {
#pragma omp parallel num_threads(2) reduction(+ : waited)
        {
#pragma omp for schedule(static) nowait
            for (int part = 0; part < 2; part++) {
                work(part);
            }
            double start = thread_seconds();
#pragma omp barrier
            waited += thread_seconds() - start;
        }
    }
    printf("time waited %.6f\n", waited);
    /* A body that is one tail call leaves no frame between the runtime and the C library. */
    for (int step = 0; count > 1 && step < 2000; step++) {
#pragma omp parallel num_threads(1)
        memset(buffer, 1, sizeof buffer);
    }
    return buffer[count] > 1;
}
