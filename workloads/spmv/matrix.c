#include "spmv/matrix.h"

#include <stdlib.h>

#include "common/memory.h"

bool csr_matrix_allocate(csr_matrix *matrix)
{
    matrix->row_start = memory_array(matrix->rows + 1, 1, sizeof *matrix->row_start, "the rows");
    matrix->column = NULL;
    matrix->value = NULL;
    if (matrix->row_start) {
        matrix->value = memory_array(matrix->nnz, 1, sizeof *matrix->value, "the non-zeros");
    }
    if (matrix->value) {
        matrix->column = memory_array(matrix->nnz, 1, sizeof *matrix->column, "the non-zeros");
    }
    return matrix->column != NULL;
}

void csr_matrix_free(csr_matrix *matrix)
{
    free(matrix->row_start);
    free(matrix->column);
    free(matrix->value);
    *matrix = (csr_matrix){0};
}

void csr_matrix_sum_lengths(csr_matrix *matrix)
{
    enum { PARTS = 256 };
    size_t *length = matrix->row_start + 1;
    size_t before[PARTS + 1] = {0};
#pragma omp parallel for schedule(static)
    for (size_t part = 0; part < PARTS; part++) {
        size_t sum = 0;
        for (size_t r = matrix->rows * part / PARTS; r < matrix->rows * (part + 1) / PARTS; r++) {
            sum += length[r];
            length[r] = sum;
        }
        before[part + 1] = sum;
    }
    for (size_t part = 0; part < PARTS; part++) {
        before[part + 1] += before[part];
    }
#pragma omp parallel for schedule(static)
    for (size_t part = 0; part < PARTS; part++) {
        for (size_t r = matrix->rows * part / PARTS; r < matrix->rows * (part + 1) / PARTS; r++) {
            length[r] += before[part];
        }
    }
    matrix->row_start[0] = 0;
}
