/* amdahl CLOCK SERIAL SHARED UNEVEN REPEATED
 *
 * Spends the given seconds in four loops: one that a single thread runs, one shared evenly, one of
 * which the first thread or rank has three quarters, and one that every thread runs in full. CLOCK
 * is `cpu`, or `wall` to sleep instead, so that one of the two is exact however busy the machine
 * is. */
#include <omp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static bool sleeps;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void run_for(void (*work)(void), double seconds)
{
    if (sleeps) {
        usleep((useconds_t)(seconds * 1e6));
        return;
    }
    for (double end = now() + seconds; seconds > 0 && now() < end;) {
        work();
    }
}

#define WORK(name, rounds)                                                                         \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        for (volatile int i = 0; i < (rounds); i = i + 1) {                                        \
        }                                                                                          \
    }

WORK(serial_part, 200001)
WORK(shared_part, 200002)
WORK(uneven_part, 200003)
WORK(repeated_part, 200004)

static void share_out(char **seconds, int worker, int workers)
{
    double uneven = workers == 1 ? 1 : worker == 0 ? 0.75 : 0.25 / (workers - 1);
    run_for(serial_part, worker == 0 ? strtod(seconds[0], NULL) : 0);
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
#endif
#pragma omp barrier
    run_for(shared_part, strtod(seconds[1], NULL) / workers);
    run_for(uneven_part, strtod(seconds[2], NULL) * uneven);
    run_for(repeated_part, strtod(seconds[3], NULL));
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        return 2;
    }
    sleeps = strcmp(argv[1], "wall") == 0;
#ifdef WITH_MPI
    int rank = 0;
    int ranks = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    share_out(argv + 2, rank, ranks);
    MPI_Finalize();
#else
#pragma omp parallel
    share_out(argv + 2, omp_get_thread_num(), omp_get_num_threads());
#endif
    return 0;
}
