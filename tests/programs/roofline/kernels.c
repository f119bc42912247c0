/* Usage: kernels KERNEL ELEMENTS SECONDS [KERNEL ELEMENTS SECONDS]...
 * Loops whose bound is known from their sizes. Prints the nanoseconds of each element. */
#include <stdlib.h>
#include <string.h>

#include "spin.h"

enum { TRIAL_ELEMENTS = 1 << 20, ROW = 512, SHORT_ROW = 8, PAGE = 4096 };

#define KERNEL __attribute__((noinline)) static void

KERNEL triad(double *restrict a, const double *restrict b, const double *restrict c, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i] + 3 * c[i];
    }
}

KERNEL horner(double *restrict a, const double *restrict b, const double *restrict c, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = ((b[i] * c[i] + 2) * b[i] + 3) / (c[i] + 5) / (b[i] + 7);
    }
}

KERNEL recur(double *restrict a, const double *restrict b, const double *restrict c, long n)
{
    double x = a[0];
    for (long i = 0; i < n; i++) {
        x = x * b[i] + c[i];
    }
    a[0] = x;
}

KERNEL scatter(double *restrict a, const double *restrict b, const double *restrict c, long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = 3 * b[(long)(c[i] * (double)n)];
    }
}

/* Each entry of the inner loop fits in L1, whatever the whole does. */
KERNEL rows(double *restrict a, const double *restrict b, const double *restrict c, long n)
{
    volatile long row = ROW;
    for (long i = 0, length = row, count = n / length; i < count; i++) {
        for (long j = i * length; j < (i + 1) * length; j++) {
            a[j] = b[j] + 5 * c[j];
        }
    }
}

KERNEL stubs(double *restrict a, const double *restrict b, const double *restrict c, long n)
{
    volatile long row = SHORT_ROW;
    for (long i = 0, length = row, count = n / length; i < count; i++) {
        for (long j = i * length; j < (i + 1) * length; j++) {
            a[j] = b[j] / c[j];
        }
    }
}

/* Returns the seconds of one pass. The barrier keeps the compiler from merging passes. */
typedef double repeater(double *a, size_t gap, long n, long passes);

#define REPEATER(name)                                                                             \
    __attribute__((noinline)) static double repeat_##name(double *a, size_t gap, long n,           \
                                                          long passes)                             \
    {                                                                                              \
        double start = thread_seconds();                                                           \
        for (long i = 0; i < passes; i++) {                                                        \
            name(a, a + gap, a + 2 * gap, n);                                                      \
            __asm__ volatile("" : : : "memory");                                                   \
        }                                                                                          \
        return (thread_seconds() - start) / (double)passes;                                        \
    }

REPEATER(triad)
REPEATER(horner)
REPEATER(recur)
REPEATER(scatter)
REPEATER(rows)
REPEATER(stubs)

static void run(const char *name, repeater *repeat, long n, double seconds)
{
    size_t gap = ((size_t)n * sizeof(double) + PAGE - 1) / PAGE * PAGE / sizeof(double);
    double *a = aligned_alloc(PAGE, 3 * gap * sizeof(double));
    unsigned long state = 1;
    for (size_t i = 0; i < 3 * gap; i++) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        a[i] = ((double)(state >> 34) + 0.5) / (1 << 30);
    }
    /* One long loop of repeats, which samples can follow. */
    long trial = 1 + TRIAL_ELEMENTS / n;
    double pass_seconds = repeat(a, gap, n, trial);
    pass_seconds = repeat(a, gap, n, 1 + (long)(seconds / pass_seconds));
    printf("ns %s %.4f\n", name, 1e9 * pass_seconds / (double)n);
    free(a);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        repeater *code;
    } KERNELS[] = {{"triad", repeat_triad},     {"horner", repeat_horner}, {"recur", repeat_recur},
                   {"scatter", repeat_scatter}, {"rows", repeat_rows},     {"stubs", repeat_stubs}};
    for (int i = 1; i + 2 < count; i += 3) {
        for (size_t k = 0; k < sizeof KERNELS / sizeof *KERNELS; k++) {
            if (strcmp(words[i], KERNELS[k].name) == 0) {
                run(words[i], KERNELS[k].code, strtol(words[i + 1], NULL, 10),
                    strtod(words[i + 2], NULL));
            }
        }
    }
    return 0;
}
