/* Prints as JSON what no kernel can exceed here: the rate of fused multiply-adds, and of reads
 * from an array of the given number of bytes. Build it with -march=native -ffp-contract=fast. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "../workloads/common/memory.h"

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef double vector __attribute__((vector_size(VECTOR_BYTES)));

/* Enough independent chains to hide the latency, and few enough for the registers. */
enum { CHAINS = VECTOR_BYTES == 16 ? 16 : 12, LANES = VECTOR_BYTES / sizeof(double) };
enum { STEPS = 5000000, TRIES = 9 };

/* Reading from several places at once keeps more of the prefetchers at work. */
enum { STREAMS = 4 };

static void keep(vector value)
{
    volatile vector sink = value;
    (void)sink;
}

static double fma_gflops(void)
{
    double began = omp_get_wtime();
#pragma omp parallel
    {
        volatile double half = 0.5;
        vector factor = (vector){0} + half;
        vector chains[CHAINS];
        for (int c = 0; c < CHAINS; c++) {
            chains[c] = factor + half * c;
        }
        for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 16
            for (int c = 0; c < CHAINS; c++) {
                chains[c] = chains[c] * factor + factor;
            }
        }
        for (int c = 0; c < CHAINS; c++) {
            keep(chains[c]);
        }
    }
    return 2e-9 * STEPS * CHAINS * LANES * omp_get_max_threads() / (omp_get_wtime() - began);
}

static double read_gb_per_s(const vector *array, size_t length)
{
    double began = omp_get_wtime();
#pragma omp parallel
    {
        vector sums[STREAMS] = {0};
#pragma omp for schedule(static)
        for (size_t i = 0; i < length; i++) {
            for (size_t s = 0; s < STREAMS; s++) {
                sums[s] += array[s * length + i];
            }
        }
        for (size_t s = 0; s < STREAMS; s++) {
            keep(sums[s]);
        }
    }
    return 1e-9 * STREAMS * sizeof *array * (double)length / (omp_get_wtime() - began);
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

int main(int argc, char **argv)
{
    size_t length = argc == 2 ? strtoull(argv[1], NULL, 10) / (STREAMS * sizeof(vector)) : 0;
    if (length == 0) {
        fputs("Usage: limits BYTES\n", stderr);
        return EXIT_FAILURE;
    }
    vector *array = memory_array(STREAMS, length, sizeof *array, "the array");
    if (!array) {
        return EXIT_FAILURE;
    }
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < length; i++) {
        for (size_t s = 0; s < STREAMS; s++) {
            array[s * length + i] = (vector){0} + (double)i;
        }
    }
    double gflops = 0;
    double gb_per_s = 0;
    for (int try = 0; try < TRIES; try++) {
        gflops = larger(gflops, fma_gflops());
        gb_per_s = larger(gb_per_s, read_gb_per_s(array, length));
    }
    free(array);
    printf("{\"f64_gflops\": %.3f, \"read_gb_per_s\": %.3f}\n", gflops, gb_per_s);
    return EXIT_SUCCESS;
}
