/* Usage: mix SECONDS
 * Each of two threads, or with -DWITH_MPI of the ranks, takes turns in three loops for that much
 * CPU time. They meet after each turn. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "spin.h"

enum { SIZE = 1 << 12, TURNS = 20 };

static double seconds;
static pthread_barrier_t meeting;

__attribute__((noinline)) void roots(double *values)
{
    for (int i = 0; i < 64 * SIZE; i++) { /* loop roots */
        values[i % SIZE] = __builtin_sqrt(fabs(values[i % SIZE]) + 1);
    }
}

__attribute__((noinline)) void quotients(double *values)
{
    for (int i = 0; i < 64 * SIZE; i++) { /* loop quotients */
        values[i % SIZE] = 3 / (values[i % SIZE] + 1);
    }
}

__attribute__((noinline)) void sums(double *values)
{
    for (int i = 0; i < 64 * SIZE; i++) { /* loop sums */
        values[0] += values[i % SIZE] * 1e-9;
    }
}

static void *work(void *argument)
{
    double *values = calloc(SIZE, sizeof *values);
    for (int turn = 0; turn < TURNS; turn++) {
        REPEAT_FOR("roots", 0.55 * seconds / TURNS, roots(values));
        REPEAT_FOR("quotients", 0.3 * seconds / TURNS, quotients(values));
        REPEAT_FOR("sums", 0.15 * seconds / TURNS, sums(values));
#ifdef WITH_MPI
        MPI_Barrier(MPI_COMM_WORLD);
#else
        pthread_barrier_wait(&meeting);
#endif
    }
    free(values);
    return argument;
}

int main(int count, char **words)
{
    seconds = strtod(words[count - 1], NULL);
#ifdef WITH_MPI
    MPI_Init(&count, &words);
    work(NULL);
    return MPI_Finalize();
#else
    pthread_t other;
    pthread_barrier_init(&meeting, NULL, 2);
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    return pthread_join(other, NULL);
#endif
}
