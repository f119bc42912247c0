/* Holds every layout to plain CSR, row by row. The numbers are small integers, infinities and NaN,
 * so the order of a sum does not matter and the results must be the same exactly. */
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "spmv/layout.h"
#include "unit/check.h"

enum { MATRICES = 180, MOST_ENTRIES = 150000 };

typedef enum { BANDED, LOCAL, SCATTERED, POWER_LAW, MOSTLY_EMPTY, DENSE, SHAPE_COUNT } shape;

/* A row is a walk: from `column`, `length` times, by up to `stride` columns. */
typedef struct {
    size_t column, length;
    uint32_t stride;
} row_plan;

static row_plan plan_row(uint64_t *seed, shape kind, size_t row, uint32_t cols)
{
    switch (kind) {
    case BANDED:
        return (row_plan){row < 3 ? 0 : row - 3, 11, random_below(seed, 6) ? 1 : 2};
    case LOCAL:
        return (row_plan){row % cols, 5 + random_below(seed, 10), 30};
    case SCATTERED:
        return (row_plan){0, 3 + random_below(seed, 4), 1 + cols / 3};
    case POWER_LAW:
        return (row_plan){0, 30000 / (1 + random_below(seed, 3000)) - 10, 3};
    case MOSTLY_EMPTY:
        return (row_plan){random_below(seed, cols), random_below(seed, 20) ? 0 : 4, 5};
    default:
        return (row_plan){0, cols, 1};
    }
}

static csr_matrix make_matrix(uint64_t *seed, shape kind)
{
    csr_matrix m = {.nnz = MOST_ENTRIES};
    m.rows = 1 + random_below(seed, 1U << random_below(seed, 17));
    m.cols = 1 + random_below(seed, 1U << (kind == SCATTERED ? 17 : random_below(seed, 17)));
    assert_true(csr_matrix_allocate(&m));
    m.nnz = 0;
    m.row_start[0] = 0;
    for (size_t row = 0; row < m.rows; row++) {
        row_plan p = plan_row(seed, kind, row, (uint32_t)m.cols);
        for (; p.length > 0 && p.column < m.cols && m.nnz < MOST_ENTRIES; p.length--) {
            m.column[m.nnz] = (uint32_t)p.column;
            m.value[m.nnz++] = (double)random_below(seed, 19) - 9;
            p.column += 1 + random_below(seed, p.stride);
        }
        m.row_start[row + 1] = m.nnz;
    }
    return m;
}

static double *make_x(uint64_t *seed, size_t cols, bool is_finite)
{
    static const double SPECIAL[] = {INFINITY, -INFINITY, NAN};
    double *x = malloc(cols * sizeof *x);
    for (size_t j = 0; j < cols; j++) {
        /* Column 0 is where padding points. */
        bool is_special = !is_finite && (j == 0 || random_below(seed, 40) == 0);
        x[j] = is_special ? SPECIAL[random_below(seed, 3)] : 1.0 + random_below(seed, 1000);
    }
    return x;
}

static double *product(const matrix_layout *layout, vector_path path, const csr_matrix *matrix,
                       const double *x)
{
    double *y = malloc(matrix->rows * sizeof *y);
    void *stored = layout->build(matrix, path);
    assert_non_null(stored);
    for (int repetition = 0; repetition < 2; repetition++) {
        for (size_t row = 0; row < matrix->rows; row++) {
            y[row] = 0.5;
        }
        layout->multiply(stored, x, y);
    }
    layout->release(stored);
    return y;
}

static void compare_on_many(const matrix_layout *layout, vector_path path, bool takes_long_rows)
{
    for (uint64_t number = 0; number < MATRICES; number++) {
        uint64_t seed = number;
        shape kind = (shape)(number % SHAPE_COUNT);
        if (!takes_long_rows && (kind == POWER_LAW || kind == DENSE)) {
            continue;
        }
        random_below(&seed, 1);
        omp_set_num_threads(1 + (int)random_below(&seed, 5));
        csr_matrix matrix = make_matrix(&seed, kind);
        double *x = make_x(&seed, matrix.cols, random_below(&seed, 2));
        double *expected = product(&CSR_LAYOUT, path, &matrix, x);
        double *y = product(layout, path, &matrix, x);
        for (size_t row = 0; row < matrix.rows; row++) {
            if (y[row] != expected[row] && !(isnan(y[row]) && isnan(expected[row]))) {
                fail_msg("matrix %d, row %zu: %g, not %g", (int)number, row, y[row], expected[row]);
            }
        }
        free(y);
        free(expected);
        free(x);
        csr_matrix_free(&matrix);
    }
}

static void ellpack_equals_csr(void **state)
{
    (void)state;
    compare_on_many(&ELLPACK_LAYOUT, PATH_PORTABLE, false);
}

static void portable_path_equals_csr(void **state)
{
    (void)state;
    compare_on_many(&TUNED_LAYOUT, PATH_PORTABLE, true);
}

static void widest_path_equals_csr(void **state)
{
    (void)state;
    compare_on_many(&TUNED_LAYOUT, vector_path_best(), true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ellpack_equals_csr),
        cmocka_unit_test(portable_path_equals_csr),
        cmocka_unit_test(widest_path_equals_csr),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
