/* Usage: ranks SECONDS [COMMAND]
 * Rank r spins for (r + 1) * SECONDS. Then rank 0 runs the command, and rank 1 exits with the value
 * of STATUS_OF_RANK_1. */
#include <mpi.h>
#include <stdlib.h>

#include "spin.h"

__attribute__((noinline)) void work(int rank, double seconds)
{
    char label[32];
    snprintf(label, sizeof label, "rank%d", rank);
    SPIN(label, seconds);
}

int main(int count, char **words)
{
    int rank = 0;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    work(rank, (rank + 1) * strtod(words[1], NULL));
    int status = rank == 0 && count > 2 ? system(words[2]) != 0 : 0;
    MPI_Finalize();
    const char *wanted = getenv("STATUS_OF_RANK_1");
    return rank == 1 && wanted ? (int)strtol(wanted, NULL, 10) : status;
}
