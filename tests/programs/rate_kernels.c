/* Kernels that time themselves. `rate_kernels NAME SECONDS` prints the FLOPs that one did and its
 * CPU time; with no arguments it lists the names. The kernels take turns among three kinds of
 * driver. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KERNEL __attribute__((noinline)) static void
#define BARRIER() __asm__ volatile("" ::: "memory")

enum { LARGE = 4000000, ROW = 24, BLOCK = 32 };

static double *a, *b, *c;
static volatile double sink;

KERNEL triad(long n)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i] + 3.0 * c[i];
    }
}

KERNEL backwards(long n)
{
    for (int i = (int)n - 1; i >= 0; i--) {
        a[i] = b[i] * c[i] + 1.0;
    }
}

KERNEL pointers(long n)
{
    double *to = a;
    for (const double *from = b, *end = b + n; from != end;) {
        *to++ = 2.5 * *from++;
    }
}

KERNEL strided(long n)
{
    for (long i = 0; i < n * n; i += n) {
        a[i] = b[i] + c[i];
    }
}

KERNEL dot(long n)
{
    double sum = 0;
    for (long i = 0; i < n; i++) {
        sum += b[i] * c[i];
    }
    sink = sum;
}

KERNEL horner(long n)
{
    for (int i = 0; i < n; i++) {
        double x = b[i];
        a[i] = (((0.1 * x + 0.2) * x + 0.3) * x + 0.4) * x + 0.5;
    }
}

KERNEL stencil1(long n)
{
    for (long i = 1; i <= n; i++) {
        a[i] = 0.3 * (b[i - 1] + b[i] + b[i + 1]);
    }
}

KERNEL stencil2(long n)
{
    long m = n + 2;
    for (int i = 1; i <= n; i++) {
        for (int j = 1; j <= n; j++) {
            long k = i * m + j;
            a[k] = 0.25 * (b[k - 1] + b[k + 1] + b[k - m] + b[k + m]);
        }
    }
}

KERNEL stencil3(long n)
{
    long m = n + 2;
    for (long i = 1; i <= n; i++) {
        for (long j = 1; j <= n; j++) {
            for (long k = (i * m + j) * m + 1; k <= (i * m + j) * m + n; k++) {
                a[k] =
                    0.1 * (b[k - 1] + b[k + 1] + b[k - m] + b[k + m] + b[k - m * m] + b[k + m * m]);
            }
        }
    }
}

KERNEL product_ijk(long n)
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++) {
                sum += b[i * n + k] * c[k * n + j];
            }
            a[i * n + j] = sum;
        }
    }
}

KERNEL product_ikj(long n)
{
    for (long i = 0; i < n; i++) {
        for (long k = 0; k < n; k++) {
            double factor = b[i * n + k];
            for (long j = 0; j < n; j++) {
                a[i * n + j] += factor * c[k * n + j];
            }
        }
    }
}

KERNEL product_tiled(long n)
{
    for (long kk = 0; kk < n; kk += BLOCK) {
        for (long jj = 0; jj < n; jj += 4L * BLOCK) {
            long end = jj + 4L * BLOCK < n ? jj + 4L * BLOCK : n;
            for (long i = 0; i < n; i++) {
                for (long k = kk; k < kk + BLOCK; k++) {
                    double factor = b[i * n + k];
                    for (long j = jj; j < end; j++) {
                        a[i * n + j] += factor * c[k * n + j];
                    }
                }
            }
        }
    }
}

KERNEL triangle(long n)
{
    for (long i = 0; i < n; i++) {
        double sum = 0;
        for (long j = 0; j <= i; j++) {
            sum += b[i * n + j] * c[j];
        }
        a[i] = sum;
    }
}

KERNEL short_rows(long n)
{
    for (long i = 0; i < 500; i++) {
        double sum = 0;
        for (long j = 0; j < n; j++) {
            sum += b[i * n + j] * c[j];
        }
        a[i] = sum;
    }
}

KERNEL short_updates(long n)
{
    for (long i = 0; i < 40; i++) {
        for (long j = 0; j < n; j++) {
            a[i * (n + 3) + j] = b[i * (n + 3) + j] * c[j] + 1.0;
        }
    }
}

KERNEL forces(long n)
{
    for (long i = 0; i < n; i++) {
        double force = 0;
        for (long j = 0; j < n; j++) {
            if (j != i) {
                double distance = b[j] - b[i];
                force += distance / (distance * distance + 0.1);
            }
        }
        a[i] = force;
    }
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Each driver returns its repetitions. */
#define COUNTED(name)                                                                              \
    static long drive_##name(long n, long repetitions, double end)                                 \
    {                                                                                              \
        (void)end;                                                                                 \
        for (long r = 0; r < repetitions; r++) {                                                   \
            name(n);                                                                               \
            BARRIER();                                                                             \
        }                                                                                          \
        return repetitions;                                                                        \
    }

#define TIMED(name)                                                                                \
    static long drive_##name(long n, long repetitions, double end)                                 \
    {                                                                                              \
        long done = 0;                                                                             \
        int batch = (int)(repetitions / 200) + 1;                                                  \
        do {                                                                                       \
            for (int r = 0; r < batch; r++) {                                                      \
                name(n);                                                                           \
                BARRIER();                                                                         \
            }                                                                                      \
            done += batch;                                                                         \
        } while (cpu_seconds() < end);                                                             \
        return done;                                                                               \
    }

#define INDIRECT(name)                                                                             \
    static long drive_##name(long n, long repetitions, double end)                                 \
    {                                                                                              \
        (void)end;                                                                                 \
        void (*volatile call)(long) = name;                                                        \
        for (long left = repetitions; left > 0; left--) {                                          \
            call(n);                                                                               \
        }                                                                                          \
        return repetitions;                                                                        \
    }

COUNTED(triad)
TIMED(backwards)
INDIRECT(pointers)
COUNTED(strided)
TIMED(dot)
INDIRECT(horner)
COUNTED(stencil1)
TIMED(stencil2)
INDIRECT(stencil3)
COUNTED(product_ijk)
TIMED(product_ikj)
INDIRECT(product_tiled)
COUNTED(triangle)
TIMED(short_rows)
COUNTED(short_updates)
INDIRECT(forces)

static const struct {
    const char *name;
    long (*drive)(long n, long repetitions, double end);
    long n;
    double flops;
} KERNELS[] = {
    {"triad", drive_triad, 1000, 2 * 1000},
    {"triad_large", drive_triad, LARGE, 2.0 * LARGE},
    {"backwards", drive_backwards, 1500, 2 * 1500},
    {"pointers", drive_pointers, 2000, 2000},
    {"strided", drive_strided, 300, 300},
    {"dot", drive_dot, 4000, 2 * 4000},
    {"dot_large", drive_dot, LARGE, 2.0 * LARGE},
    {"horner", drive_horner, 2000, 8 * 2000},
    {"stencil1", drive_stencil1, 10000, 3 * 10000},
    {"stencil2", drive_stencil2, 500, 4 * 500 * 500},
    {"stencil3", drive_stencil3, 64, 6 * 64 * 64 * 64},
    {"product_ijk", drive_product_ijk, 200, 2 * 200 * 200 * 200},
    {"product_ikj", drive_product_ikj, 256, 2 * 256 * 256 * 256},
    {"product_tiled", drive_product_tiled, 256, 2 * 256 * 256 * 256},
    {"triangle", drive_triangle, 400, 400 * 401},
    {"short_rows", drive_short_rows, ROW, 2 * 500 * ROW},
    {"shorter_rows", drive_short_rows, 7, 2 * 500 * 7},
    {"short_updates", drive_short_updates, 37, 2 * 40 * 37},
    {"forces", drive_forces, 600, 5 * 600 * 599},
};

static double *filled(size_t count)
{
    double *numbers = malloc(count * sizeof *numbers);
    for (size_t i = 0; numbers && i < count; i++) {
        numbers[i] = 1.0 / (double)(1 + i % 64);
    }
    return numbers;
}

int main(int count, char **words)
{
    for (size_t i = 0; i < sizeof KERNELS / sizeof *KERNELS; i++) {
        if (count < 3) {
            puts(KERNELS[i].name);
        } else if (strcmp(words[1], KERNELS[i].name) == 0) {
            size_t size = KERNELS[i].n == LARGE ? LARGE : 300000;
            a = filled(size), b = filled(size), c = filled(size);
            double seconds = strtod(words[2], NULL);
            double start = cpu_seconds();
            long trial = KERNELS[i].drive(KERNELS[i].n, (long)(4e6 / KERNELS[i].flops) + 1, 0);
            long wanted = (long)(seconds * (double)trial / (cpu_seconds() - start)) + 1;
            long done = trial + KERNELS[i].drive(KERNELS[i].n, wanted, start + seconds);
            printf("%.0f %f\n", (double)done * KERNELS[i].flops, cpu_seconds() - start);
        }
    }
    return 0;
}
