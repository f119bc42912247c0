#include "kernels.h"

#include <stdio.h>

#define APART __attribute__((noinline))
/* Keeps a loop as it is written, and gives it some time. */
#define WORK(x) __asm__ volatile("sqrtsd %0, %0" : "+x"(x))

enum { ROWS = 1000, LONGEST_ROW = 7, TURNS = 5 };

APART double csr_rows(const int *starts, const double *values, int rows)
{
    double sum = 0;
    for (int row = 0; row < rows; row++) {
        for (int k = starts[row]; k < starts[row + 1]; k++) {
            sum += values[k];
            WORK(sum);
        }
    }
    return sum;
}

APART double branchy(long count, long turns)
{
    double sum = 2;
    for (long i = 0; i < count; i++) {
        if (i % 3 == 0) {
            for (long k = 0; k < turns; k++) {
                sum += 1.25;
                WORK(sum);
            }
        } else {
            sum *= 3;
            WORK(sum);
        }
    }
    return sum;
}

APART static double halve(double x)
{
    __asm__ volatile("");
    return x / 2;
}

APART double dispatch(long count)
{
    double sum = 2;
    for (long i = 0; i < count; i++) {
        switch (i & 7) {
        case 0:
            sum = halve(sum);
            break;
        case 1:
            sum += 3;
            break;
        case 2:
            sum *= 5;
            break;
        case 3:
            sum = halve(halve(sum));
            break;
        case 4:
            sum = sum * sum + 1;
            break;
        case 5:
            sum /= 3;
            break;
        default:
            break;
        }
        WORK(sum);
    }
    return sum;
}

void run_kernels(long size)
{
    int starts[ROWS + 1] = {0};
    double values[ROWS * LONGEST_ROW];
    long filled_rows = 0;
    for (int row = 0; row < ROWS; row++) {
        starts[row + 1] = starts[row] + row * row % LONGEST_ROW;
        filled_rows += starts[row + 1] > starts[row];
    }
    for (int k = 0; k < starts[ROWS]; k++) {
        values[k] = k;
    }
    volatile long turns = TURNS;
    volatile int rows = ROWS;
    double sum = 0;
    for (long i = 0; i < size; i++) {
        sum += csr_rows(starts, values, rows);
    }
    long count = 999 * size;
    sum += branchy(count, turns) + dispatch(2 * count);
    printf("count csr_rows outermost %ld %ld\ncount csr_rows innermost %ld %ld\n"
           "count branchy outermost %ld 1\ncount branchy innermost %ld %ld\n"
           "count dispatch single %ld 1\nsum %a\n",
           size * ROWS, size, size * starts[ROWS], size * filled_rows, count, count / 3 * TURNS,
           count / 3, 2 * count, sum);
    fflush(stdout);
}
