/* Two ranks take turns to run the kernels. */
#include <mpi.h>

#include "kernels.h"

int main(int argc, char **argv)
{
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int turn = 0; turn < 2; turn++) {
        if (turn == rank) {
            run_kernels(300L * (rank + 1));
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
