/* For each piece of advice, a kernel that deserves it and one that does not. The flags that a test
 * builds them with are part of the fault or of its mending. */
#include <math.h>

enum { SIDE = 512 };

void triad(double *restrict a, const double *restrict b, const double *restrict c, long n)
{
    for (long i = 0; i < n; i++) { /* triad's loop */
        a[i] = b[i] + 3 * c[i];
    }
}

double sum(const double *a, long n)
{
    double total = 0;
    for (long i = 0; i < n; i++) {
        total += a[i]; /* the sum */
    }
    return total;
}

double sum_declared(const double *a, long n)
{
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (long i = 0; i < n; i++) {
        total += a[i];
    }
    return total;
}

double sum_in_parts(const double *a, long n)
{
    double parts[32] = {0};
    for (long i = 0; i + 32 <= n; i += 32) {
#pragma GCC unroll 32
        for (int j = 0; j < 32; j++) {
            parts[j] += a[i + j];
        }
    }
    return sum(parts, 32);
}

void running_sum(double *restrict a, const double *restrict b, long n)
{
    for (long i = 1; i < n; i++) {
        a[i] = a[i - 1] + b[i];
    }
}

void divide(double *restrict a, const double *restrict b, double by, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i] / by; /* the divide */
    }
}

void divide_mended(double *restrict a, const double *restrict b, double by, long n)
{
    double inverse = 1 / by;
    for (long i = 0; i < n; i++) {
        a[i] = b[i] * inverse;
    }
}

void root(double *restrict a, const double *restrict b, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = sqrt(b[i]);
    }
}

void power(double *restrict a, const double *restrict b, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = pow(b[i], 2.5); /* the call */
    }
}

void power_mended(double *restrict a, const double *restrict b, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i] * b[i] * sqrt(b[i]);
    }
}

void gather(double *restrict a, const double *restrict b, const int *restrict index, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = 2 * b[index[i]]; /* the index */
    }
}

void by_columns(double (*restrict a)[SIDE], const double (*restrict b)[SIDE], long column, long n)
{
    for (long row = 0; row < n; row++) {
        a[row][column] = 2 * b[row][column]; /* the column */
    }
}

void by_rows(double (*restrict a)[SIDE], const double (*restrict b)[SIDE], long row, long n)
{
    for (long column = 0; column < n; column++) {
        a[row][column] = 2 * b[row][column];
    }
}

void mixed(float *restrict a, const float *restrict b, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = (float)(b[i] * 0.3 + 0.1); /* the constants */
    }
}

void mixed_mended(float *restrict a, const float *restrict b, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i] * 0.3F + 0.1F;
    }
}

#define TIMES_8(step, from)                                                                        \
    step((from) + 0) step((from) + 1) step((from) + 2) step((from) + 3) step((from) + 4)           \
        step((from) + 5) step((from) + 6) step((from) + 7)
#define ADVANCE(k) state[k] = state[k] * a[i] + (k);

void crowded(double *restrict state, const double *restrict a, long n)
{
    for (long i = 0; i < n; i++) {
        TIMES_8(ADVANCE, 0)
        TIMES_8(ADVANCE, 8) TIMES_8(ADVANCE, 16) TIMES_8(ADVANCE, 24) TIMES_8(ADVANCE, 32)
    }
}

void crowded_mended(double *restrict state, const double *restrict a, long n)
{
    for (long i = 0; i < n; i++) {
        TIMES_8(ADVANCE, 0)
    }
}

void clip(double *restrict a, double *restrict b, const double *restrict c, long n)
{
    for (long i = 0; i < n; i++) {
        if (c[i] > 0) { /* the condition */
            a[i] = 2 * c[i];
        } else {
            b[i] = c[i] + 1;
        }
    }
}

void clip_mended(double *restrict a, const double *restrict b, const double *restrict c, long n)
{
    for (long i = 0; i < n; i++) {
        double high = b[i];
        double low = a[i];
        a[i] = c[i] > 0 ? high : low;
    }
}

__attribute__((noinline)) double shape(double x)
{
    return x * x + 1;
}

void apply(double *restrict a, const double *restrict b, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = 2 * shape(b[i]); /* the function */
    }
}

void count_shared(long *bins, const unsigned char *a, long n)
{
    for (long i = 0; i < n; i++) {
        __atomic_fetch_add(&bins[a[i]], 1, __ATOMIC_RELAXED); /* the update */
    }
}

void count_own(long *bins, const unsigned char *a, long n)
{
    for (long i = 0; i < n; i++) {
        bins[a[i]]++;
    }
}

struct link {
    struct link *next;
    double value;
};

double follow(const struct link *item)
{
    double total = 0;
    for (; item; item = item->next) {
        total += item->value;
    }
    return total;
}
