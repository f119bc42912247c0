/* For each piece of advice, a kernel that deserves it and one that does not. The flags that a test
 * builds them with are part of the fault or of its mending. */
#include <complex.h>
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

void complex_product(double complex *restrict a, const double complex *restrict b, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] *= b[i];
    }
}

long search(const double *a, double wanted, long n)
{
    for (long i = 0; i < n; i++) {
        if (a[i] == wanted) {
            return i;
        }
    }
    return -1;
}

void add_positive(double *restrict a, const double *restrict b, long n)
{
    for (long i = 0; i < n; i++) {
        if (b[i] > 0) {
            a[i] += b[i];
        }
    }
}

void choose(double *restrict a, const double *restrict b, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i] > 1 ? 2 * b[i] + 1 : a[i] * b[i] - 3;
    }
}

void round_down(double *a, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = floor(a[i]);
    }
}

double largest(const double *a, long n)
{
    double most = 0;
    for (long i = 0; i < n; i++) {
        most = a[i] > most ? a[i] : most;
    }
    return most;
}

void shift_field(double (*records)[4], double by, long n)
{
    for (long i = 0; i < n; i++) {
        records[i][0] += by;
    }
}

void reverse(double *restrict a, const double *restrict b, int n)
{
    for (int i = 0; i < n; i++) {
        a[i] = 2 * b[n - 1 - i];
    }
}

void checked(double *restrict a, const double *restrict b, long size, long n)
{
    for (long i = 0; i < n; i++) {
        if (i == size) {
            __builtin_trap();
        }
        a[i] = 2 * b[i];
    }
}

void difference(float *restrict a, const float *restrict b, long n)
{
    for (long i = 0; i < n; i++) { /* difference's loop */
        a[i] = b[i + 1] - b[i];
    }
}
