/* The plain kernel over ELLPACK, where every row has as many slots as the longest. */
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "spmv/layout.h"

#define NO_COLUMN UINT32_MAX

typedef struct {
    size_t rows, width;
    uint32_t *column; /* rows x width, and NO_COLUMN in the slots past a row's end */
    double value[];   /* likewise. Both arrays are one allocation, so they fit together or not */
} ellpack_matrix;

static size_t longest_row(const csr_matrix *matrix)
{
    size_t longest = 0;
#pragma omp parallel for schedule(static) reduction(max : longest)
    for (size_t row = 0; row < matrix->rows; row++) {
        size_t length = csr_row_length(matrix, row);
        longest = length > longest ? length : longest;
    }
    return longest;
}

static ellpack_matrix *ellpack_allocate(size_t rows, size_t width)
{
    char what[160];
    snprintf(what, sizeof what,
             "ELLPACK, which pads all %zu rows to the %zu entries of the longest (-m csr does not)",
             rows, width);
    /* A slot is a value and a column. Two more hold the header. */
    ellpack_matrix *a = memory_array(rows * width + 2, 1, sizeof(double) + sizeof(uint32_t), what);
    if (a) {
        *a = (ellpack_matrix){rows, width, (uint32_t *)(a->value + rows * width)};
    }
    return a;
}

static void *ellpack_build(const csr_matrix *matrix, vector_path path)
{
    (void)path;
    ellpack_matrix *a = ellpack_allocate(matrix->rows, longest_row(matrix));
    if (!a) {
        return NULL;
    }
#pragma omp parallel for schedule(static)
    for (size_t row = 0; row < a->rows; row++) {
        for (size_t slot = 0; slot < a->width; slot++) {
            size_t k = matrix->row_start[row] + slot;
            bool is_used = k < matrix->row_start[row + 1];
            a->column[row * a->width + slot] = is_used ? matrix->column[k] : NO_COLUMN;
            a->value[row * a->width + slot] = is_used ? matrix->value[k] : 0;
        }
    }
    return a;
}

static void ellpack_multiply(void *stored, const double *x, double *y)
{
    const ellpack_matrix *a = stored;
#pragma omp parallel for schedule(static)
    for (size_t row = 0; row < a->rows; row++) {
        double sum = 0;
        for (size_t k = row * a->width; k < (row + 1) * a->width; k++) {
            if (a->column[k] != NO_COLUMN) {
                sum += a->value[k] * x[a->column[k]];
            }
        }
        y[row] = sum;
    }
}

const matrix_layout ELLPACK_LAYOUT = {"ELLPACK", ellpack_build, ellpack_multiply, free};
