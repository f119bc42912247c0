/* Rank 1 works while rank 0 waits for it, at two places. Then they reduce with a slow operator. */
#include <mpi.h>

#include "spin.h"

__attribute__((noinline)) void work(int rank, double seconds)
{
    if (rank == 1) {
#ifdef ASLEEP
        nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
#else
        SPIN("work", seconds); /* loop work */
#endif
    }
}

__attribute__((noinline)) void slow_sum(void *in, void *out, int *length, MPI_Datatype *type)
{
    (void)length, (void)type;
    SPIN("slow_sum", 0.2);
    *(int *)out += *(int *)in;
}

__attribute__((noinline)) void exchange(int rank)
{
    int value = 0;
    work(rank, 0.3);
    double start = thread_seconds();
    if (rank == 0) {
        MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* call receive */
        printf("time MPI_Recv %.6f\n", thread_seconds() - start);
    } else {
        MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    work(rank, 0.6);
    start = thread_seconds();
    MPI_Barrier(MPI_COMM_WORLD); /* call barrier */
    printf("time MPI_Barrier %.6f\n", thread_seconds() - start);
}

int main(int count, char **words)
{
    int rank = 0;
    int sum = 0;
    MPI_Op operation;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    exchange(rank);
    MPI_Op_create(slow_sum, 1, &operation);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, operation, MPI_COMM_WORLD);
    return MPI_Finalize();
}
