/* Loops with known counts. The tests build them with no unrolling and no vectors. */
#ifndef COUNT_KERNELS_H
#define COUNT_KERNELS_H

double csr_rows(const int *starts, const double *values, int rows);

/* Its inner loop is entered in every third iteration, and then runs `turns` times. */
double branchy(long count, long turns);

/* It has a jump table, and calls. */
double dispatch(long count);

/* Runs each, and prints `count FUNCTION LEVEL ITERATIONS ENTRIES` for their loops. */
void run_kernels(long size);

#endif
