/* Usage: kernels KERNEL ELEMENTS SECONDS [KERNEL ELEMENTS SECONDS]...
 * Loops whose bound is known from their sizes. Prints the nanoseconds of each element. */
#include <stdlib.h>
#include <string.h>

#include "spin.h"

enum { LEAST_ELEMENTS_A_CLOCK = 1 << 25, ROW = 512, SHORT_ROW = 8, PAGE = 4096 };

#define KERNEL __attribute__((noinline)) static void

typedef void kernel(double *restrict a, const double *restrict b, const double *restrict c, long n);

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

static void run(const char *name, kernel *volatile chosen, long n, double seconds)
{
    size_t gap = ((size_t)n * sizeof(double) + PAGE - 1) / PAGE * PAGE / sizeof(double);
    double *a = aligned_alloc(PAGE, 3 * gap * sizeof(double));
    unsigned long state = 1;
    for (size_t i = 0; i < 3 * gap; i++) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        a[i] = ((double)(state >> 34) + 0.5) / (1 << 30);
    }
    long repeats = 1 + LEAST_ELEMENTS_A_CLOCK / n;
    double elements = 0;
    double start = thread_seconds();
    while (thread_seconds() - start < seconds) {
        for (long i = 0; i < repeats; i++) {
            chosen(a, a + gap, a + 2 * gap, n);
            elements += (double)n;
        }
    }
    printf("ns %s %.4f\n", name, 1e9 * (thread_seconds() - start) / elements);
    free(a);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        kernel *code;
    } KERNELS[] = {{"triad", triad},     {"horner", horner}, {"recur", recur},
                   {"scatter", scatter}, {"rows", rows},     {"stubs", stubs}};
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
