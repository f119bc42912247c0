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
