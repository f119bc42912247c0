/* A sparse matrix in compressed rows: what the readers and the mesh generator produce. */
#ifndef WORKLOADS_SPMV_MATRIX_H
#define WORKLOADS_SPMV_MATRIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MATRIX_MOST_SIDE ((size_t)INT32_MAX)

/* Within a row the columns ascend, with no duplicates. */
typedef struct {
    size_t rows, cols; /* each from 1 to MATRIX_MOST_SIDE */
    size_t nnz;
    size_t *row_start; /* rows + 1 positions in the next two arrays */
    uint32_t *column;
    double *value;
} csr_matrix;

/* Gives uninitialised arrays to a matrix whose sizes are filled in. Returns false after a message.
 * Call csr_matrix_free() in either case. */
bool csr_matrix_allocate(csr_matrix *matrix);
void csr_matrix_free(csr_matrix *matrix);

static inline size_t csr_row_length(const csr_matrix *matrix, size_t row)
{
    return matrix->row_start[row + 1] - matrix->row_start[row];
}

/* Turns the length of each row r, held in row_start[r + 1], into positions. */
void csr_matrix_sum_lengths(csr_matrix *matrix);

#endif
