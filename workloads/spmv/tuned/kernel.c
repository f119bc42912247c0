/* Written with the compiler's vector types, so that the paths differ only in width. None uses a
 * gather instruction, which on many CPUs is slower than the loads that it stands for. */
#include "spmv/tuned/kernel.h"

#include <string.h>

#define GATHER_2(x, index, i) (x)[(index)[i]], (x)[(index)[(i) + 1]]
#define GATHER_4(x, index, i) GATHER_2(x, index, i), GATHER_2(x, index, (i) + 2)

#if defined(VECTOR_AVX512)
#define LANES 8
#define GATHER(x, index) ((vector){GATHER_4(x, index, 0), GATHER_4(x, index, 4)})
#elif defined(VECTOR_AVX2)
#define LANES 4
#define GATHER(x, index) ((vector){GATHER_4(x, index, 0)})
#else
#define LANES 2
#define GATHER(x, index) ((vector){GATHER_2(x, index, 0)})
#endif

/* The prefetch distance within one stream. */
enum { VALUES_AHEAD = 64 };

enum { VECTORS = SLICE_ROWS / LANES };

typedef double vector __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t vector_bits __attribute__((vector_size(sizeof(vector))));

static inline vector load(const void *from)
{
    vector v;
    memcpy(&v, from, sizeof v);
    return v;
}

/* The product, with 0 where `a` is padding even if `x` is not finite. */
static inline vector multiply_masked(vector a, vector x)
{
    return a * (vector)((vector_bits)x & ((vector_bits)a != 0));
}

static inline const double *take_values(value_lines *values)
{
    const double *line = value_lines_take(values);
    __builtin_prefetch(line + VALUES_AHEAD);
    return line;
}

static double sum_entries(const csr_matrix *matrix, size_t begin, size_t end, const double *x)
{
    vector sums[VECTORS] = {0};
    size_t k = begin;
    for (; k + SLICE_ROWS <= end; k += SLICE_ROWS) {
#pragma GCC unroll 4
        for (size_t v = 0; v < VECTORS; v++) {
            const uint32_t *columns = matrix->column + k + v * LANES;
            sums[v] += load(matrix->value + k + v * LANES) * GATHER(x, columns);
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

/* The functions below take a block whose arrays begin with their part, and move the arrays past it.
 */

static inline void multiply_bands(row_block *rest, const double *x, double *y)
{
    for (size_t band = rest->bands; band > 0; band--) {
        double *out = y + *rest->wide++;
        vector sums[VECTORS] = {0};
        for (size_t diagonals = *rest->wide++; diagonals > 0; diagonals--) {
            const double *value = take_values(&rest->values);
            const double *run = x + *rest->wide++;
#pragma GCC unroll 4
            for (size_t v = 0; v < VECTORS; v++) {
                sums[v] += multiply_masked(load(value + v * LANES), load(run + v * LANES));
            }
        }
#pragma GCC unroll 4
        for (size_t v = 0; v < VECTORS; v++) {
            memcpy(out + v * LANES, &sums[v], sizeof(vector));
        }
    }
}

static inline void fill_stage(row_block *rest, const double *x, double *stage)
{
    stage[0] = 0;
#pragma GCC unroll 4
    for (size_t chunk = 0; chunk < rest->staged; chunk++) {
        /* Past the list this is no column, which a prefetch does not mind. */
        __builtin_prefetch(x + rest->wide[chunk + CHUNKS_AHEAD]);
        memcpy(stage + (chunk + 1) * CHUNK, x + rest->wide[chunk], CHUNK * sizeof *x);
    }
    rest->wide += rest->staged;
}

static inline void add_staged_step(vector *sums, row_block *rest, const double *stage)
{
    const double *value = take_values(&rest->values);
#pragma GCC unroll 4
    for (size_t v = 0; v < VECTORS; v++) {
        sums[v] += load(value + v * LANES) * GATHER(stage, rest->narrow);
        rest->narrow += LANES;
    }
}

static inline void add_scattered_step(vector *sums, row_block *rest, const double *x)
{
#pragma GCC unroll 4
    for (size_t v = 0; v < VECTORS; v++) {
        const uint32_t *columns = rest->wide + v * LANES;
        vector a = load(rest->wide + SLICE_ROWS + v * LANES * WORDS_PER_VALUE);
        sums[v] += multiply_masked(a, GATHER(x, columns));
    }
    rest->wide += SCATTERED_STEP_WORDS;
}

/* `source` is the stage or x. Inlining gives each case a loop of its own. */
__attribute__((always_inline)) static inline void multiply_slices(row_block *rest, bool is_staged,
                                                                  const double *source, double *y)
{
    for (size_t slice = rest->slices; slice > 0; slice--) {
        size_t steps = *rest->narrow++;
        const uint16_t *rows = rest->narrow;
        rest->narrow += SLICE_ROWS;
        vector sums[VECTORS] = {0};
        for (; steps > 0; steps--) {
            if (is_staged) {
                add_staged_step(sums, rest, source);
            } else {
                add_scattered_step(sums, rest, source);
            }
        }
#pragma GCC unroll 8
        for (size_t lane = 0; lane < SLICE_ROWS; lane++) {
            y[rows[lane]] = sums[lane / LANES][lane % LANES];
        }
    }
}

static void multiply_block(const row_block *block, const csr_matrix *matrix, const double *x,
                           double *stage, double *y)
{
    row_block rest = *block;
    multiply_bands(&rest, x, y + block->first_row);
    if (block->staged > 0) {
        fill_stage(&rest, x, stage);
        multiply_slices(&rest, true, stage, y + block->first_row);
    } else {
        multiply_slices(&rest, false, x, y + block->first_row);
    }
    for (size_t single = 0; single < block->singles; single++) {
        size_t row = block->first_row + rest.narrow[single];
        y[row] = sum_entries(matrix, matrix->row_start[row], matrix->row_start[row + 1], x);
    }
}

const tuned_kernel PATH_NAME(TUNED_KERNEL) = {multiply_block, sum_entries};
