/* Kernels that compilers reshape. `rate_shapes NAME` runs one for a quarter of a second, and prints
 * the FLOPs that its source asks for. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noinline))

enum { SIZE = 400 };

static volatile int opaque[] = {SIZE, 8, 100};
float matrix[SIZE * SIZE], vector[SIZE], result[SIZE];
static double *rows[3][SIZE];
static int lengths[SIZE];

/* Folding the lanes of each sum takes about as many FLOPs as the sum. */
APART double short_sums(void)
{
    int n = opaque[0];
    int m = opaque[1];
    for (int i = 0; i < n; i++) {
        float sum = 0;
        for (int j = 0; j < m; j++) {
            sum += matrix[i * m + j] * vector[j];
        }
        result[i] = sum;
    }
    return 2.0 * n * m;
}

/* The vector loop runs if `a[i][k]`, which it does not load itself, lies outside of `c[i]`. */
APART double product(double **a, double **b, double **c, int n)
{
    for (int i = 0; i < n; i++) {
        for (int k = 0; k < n; k++) {
            for (int j = 0; j < n; j++) {
                c[i][j] += a[i][k] * b[k][j];
            }
        }
    }
    return 2.0 * n * n * n;
}

APART double row_pointers(void)
{
    return product(rows[0], rows[1], rows[2], opaque[2]);
}

/* Data chooses between two loops, as a compiler's test would between two versions of one. */
APART double two_kinds(void)
{
    long flops = 0;
    for (int i = 0; i < opaque[0]; i++) {
        int m = lengths[i];
        if (m > SIZE / 4) {
            for (int j = 0; j < m; j++) {
                result[j] = result[j] * 0.5F + vector[j];
            }
            flops += 2L * m;
        } else {
            for (int j = 0; j < m; j++) {
                vector[j] = (float)j;
            }
        }
    }
    return (double)flops;
}

/* Nearly all samples fall in the entries that reach the limit, which are half of all. */
APART double escapes(void)
{
    long steps = 0;
    for (int i = 0; i < SIZE; i++) {
        double factor = lengths[i] == SIZE ? 0.5 : 3;
        double z = 0;
        int step = 0;
        for (; step < SIZE && z < 4; step++) {
            z = z * factor + 1;
        }
        steps += step;
    }
    return 2.0 * (double)steps;
}

/* Its counter runs down, so a sample shows only the iterations that are left. */
APART void count_down(long n)
{
    float x = result[0];
    do {
        x = x / 3 + 1;
    } while (--n);
    result[0] = x;
}

APART double uneven_calls(void)
{
    long steps = 0;
    for (int i = 0; i < SIZE; i++) {
        count_down(lengths[i]);
        steps += lengths[i];
    }
    return 2.0 * (double)steps;
}

/* The length may change in each round, but the first round takes all of the time. */
APART double even_calls(void)
{
    double flops = 0;
    for (int length = opaque[0]; clock() < CLOCKS_PER_SEC / 4; length = lengths[length - 1]) {
        for (long i = 0; i % SIZE || clock() < CLOCKS_PER_SEC / 4; i++) {
            count_down(length);
            flops += 2.0 * length;
        }
    }
    return flops;
}

static const struct {
    const char *name;
    double (*run)(void);
} KERNELS[] = {{"short_sums", short_sums},     {"row_pointers", row_pointers},
               {"two_kinds", two_kinds},       {"escapes", escapes},
               {"uneven_calls", uneven_calls}, {"even_calls", even_calls}};

APART double repeat(double (*run)(void))
{
    double flops = 0;
    for (volatile long round = 0; clock() < CLOCKS_PER_SEC / 4; round++) {
        for (int i = 0; i < opaque[2]; i++) {
            flops += run();
        }
    }
    return flops;
}

int main(int count, char **words)
{
    unsigned long state = 1;
    for (int i = 0; i < SIZE; i++) {
        state = state * 6364136223846793005UL + 1;
        lengths[i] = state >> 63 ? SIZE : 4;
        for (int j = 0; j < 3; j++) {
            rows[j][i] = calloc(SIZE, sizeof(double));
        }
    }
    for (size_t i = 0; count > 1 && i < sizeof KERNELS / sizeof *KERNELS; i++) {
        if (strcmp(words[1], KERNELS[i].name) == 0) {
            printf("%.0f\n", repeat(KERNELS[i].run));
        }
    }
    return 0;
}
