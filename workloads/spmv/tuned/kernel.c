/* Written with the compiler's vector types, so that the paths differ only in width. None uses a
 * gather instruction, which on many CPUs is slower than the loads that it stands for. */
#include "spmv/tuned/kernel.h"

#include <string.h>

#if defined(VECTOR_AVX512)
#define LANES 8
#define GATHER(x, i)                                                                               \
    {                                                                                              \
        x[i[0]], x[i[1]], x[i[2]], x[i[3]], x[i[4]], x[i[5]], x[i[6]], x[i[7]]                     \
    }
#elif defined(VECTOR_AVX2)
#define LANES 4
#define GATHER(x, i)                                                                               \
    {                                                                                              \
        x[i[0]], x[i[1]], x[i[2]], x[i[3]]                                                         \
    }
#else
#define LANES 2
#define GATHER(x, i)                                                                               \
    {                                                                                              \
        x[i[0]], x[i[1]]                                                                           \
    }
#endif

#ifndef PV
#define PV 256
#endif
#ifndef PH
#define PH 3
#endif
enum { VECTORS = SLICE_ROWS / LANES, VALUES_AHEAD = PV, SLOTS_AHEAD = 512 };

typedef double vector __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t vector_bits __attribute__((vector_size(sizeof(vector))));

static inline vector load(const double *from)
{
    vector v;
    memcpy(&v, from, sizeof v);
    return v;
}

static double sum_entries(const csr_matrix *matrix, size_t begin, size_t end, const double *x)
{
    vector sums[VECTORS] = {0};
    size_t k = begin;
    for (; k + SLICE_ROWS <= end; k += SLICE_ROWS) {
#pragma GCC unroll 4
        for (size_t v = 0; v < VECTORS; v++) {
            const uint32_t *columns = matrix->column + k + v * LANES;
            sums[v] += load(matrix->value + k + v * LANES) * (vector)GATHER(x, columns);
        }
    }
    double sum = 0;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < SLICE_ROWS; lane++) {
        sum += sums[lane / LANES][lane % LANES];
    }
    for (; k < end; k++) {
        sum += matrix->value[k] * x[matrix->column[k]];
    }
    return sum;
}

/* These take a block whose arrays begin with their part of it, and move the arrays past that. */

static void multiply_bands(row_block *rest, const double *x, double *y)
{
    const double *value = rest->value;
    const uint32_t *wide = rest->wide;
    for (size_t band = rest->bands; band > 0; band--) {
        double *out = y + *wide++;
        size_t diagonals = *wide++;
        vector sums[VECTORS] = {0};
        for (; diagonals > 0; diagonals--, value += SLICE_ROWS) {
            __builtin_prefetch(value + VALUES_AHEAD, 0, PH);
            const double *run = x + *wide++;
#pragma GCC unroll 4
            for (size_t v = 0; v < VECTORS; v++) {
                vector a = load(value + v * LANES);
                sums[v] += a * (vector)((vector_bits)load(run + v * LANES) & ((vector_bits)a != 0));
            }
        }
#pragma GCC unroll 4
        for (size_t v = 0; v < VECTORS; v++) {
            memcpy(out + v * LANES, &sums[v], sizeof(vector));
        }
    }
    rest->value = value;
    rest->wide = wide;
}

static void fill_stage(const row_block *rest, const double *x, double *stage)
{
    stage[0] = 0;
#pragma GCC unroll 4
    for (size_t slot = 0; slot < rest->staged; slot++) {
        stage[slot + 1] = x[rest->wide[slot]];
    }
}

static void multiply_slices(row_block *rest, const double *stage, double *y)
{
    const double *value = rest->value;
    const uint16_t *narrow = rest->narrow;
    for (size_t slice = rest->slices; slice > 0; slice--) {
        size_t steps = *narrow++;
        const uint16_t *rows = narrow;
        narrow += SLICE_ROWS;
        vector sums[VECTORS] = {0};
        for (; steps > 0; steps--, value += SLICE_ROWS, narrow += SLICE_ROWS) {
            __builtin_prefetch(value + VALUES_AHEAD, 0, PH);
            __builtin_prefetch(narrow + SLOTS_AHEAD, 0, PH);
#pragma GCC unroll 4
            for (size_t v = 0; v < VECTORS; v++) {
                const uint16_t *slots = narrow + v * LANES;
                sums[v] += load(value + v * LANES) * (vector)GATHER(stage, slots);
            }
        }
#pragma GCC unroll 8
        for (size_t lane = 0; lane < SLICE_ROWS; lane++) {
            y[rows[lane]] = sums[lane / LANES][lane % LANES];
        }
    }
    rest->narrow = narrow;
}

static void multiply_block(const row_block *block, const csr_matrix *matrix, const double *x,
                           double *stage, double *y)
{
    row_block rest = *block;
    multiply_bands(&rest, x, y + block->first_row);
    fill_stage(&rest, x, stage);
    multiply_slices(&rest, stage, y + block->first_row);
    for (size_t single = 0; single < block->singles; single++) {
        size_t row = block->first_row + rest.narrow[single];
        y[row] = sum_entries(matrix, matrix->row_start[row], matrix->row_start[row + 1], x);
    }
}

const tuned_kernel PATH_NAME(TUNED_KERNEL) = {multiply_block, sum_entries};
