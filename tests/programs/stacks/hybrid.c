/* Usage: hybrid SECONDS
 * Uneven work in OpenMP regions, under and above large frames. With -DWITH_MPI, ranks wait too. */
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "apart.h"

enum { SIZE = 12000 };

APART double tabulate(int row)
{
    double table[SIZE];
    double sum = 0;
    for (int i = 0; i < SIZE; i++) {
        table[i] = exp(-i * 1e-4) * row;
    }
    KEEP(table);
    for (int i = 0; i < SIZE; i++) {
        sum += table[i];
    }
    return sum;
}

APART double sweep(int rows)
{
    double results[SIZE];
#pragma omp parallel for schedule(static)
    for (int row = 0; row < rows; row++) {
        results[row] = row < rows / 2 || row % 2 ? tabulate(row) : 0;
    }
    return results[rows - 1];
}

int main(int count, char **words)
{
    int rank = 0;
#ifdef WITH_MPI
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    double end = omp_get_wtime() + strtod(words[count - 1], NULL);
    for (int goes_on = 1; goes_on;) {
        goes_on = sweep(40 + 20 * rank) >= 0 && omp_get_wtime() < end;
#ifdef WITH_MPI
        MPI_Allreduce(MPI_IN_PLACE, &goes_on, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
#endif
    }
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
