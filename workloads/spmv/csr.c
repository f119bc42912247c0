/* The plain kernel over compressed rows. */
#include <stdlib.h>

#include "common/memory.h"
#include "spmv/layout.h"

static void *csr_build(const csr_matrix *matrix, vector_path path)
{
    (void)path;
    csr_matrix *view = memory_array(1, 1, sizeof *view, "the matrix");
    if (view) {
        *view = *matrix;
    }
    return view;
}

static void csr_multiply(void *stored, const double *x, double *y)
{
    const csr_matrix *a = stored;
#pragma omp parallel for schedule(static)
    for (size_t row = 0; row < a->rows; row++) {
        double sum = 0;
        for (size_t k = a->row_start[row]; k < a->row_start[row + 1]; k++) {
            sum += a->value[k] * x[a->column[k]];
        }
        y[row] = sum;
    }
}

const matrix_layout CSR_LAYOUT = {"CSR", csr_build, csr_multiply, free};
