/* Rows of more than LONG_ROW entries, cut into pieces so that threads can share even one row. */
#ifndef WORKLOADS_SPMV_TUNED_LONG_ROWS_H
#define WORKLOADS_SPMV_TUNED_LONG_ROWS_H

#include "spmv/tuned/kernel.h"

/* A row's pieces are adjacent and in order. */
typedef struct {
    size_t row, begin, end;
    double sum;
} row_piece;

typedef struct {
    size_t count;
    row_piece *pieces; /* release with free() */
} long_rows;

/* Returns false after a message. */
bool long_rows_find(long_rows *found, const csr_matrix *matrix);

/* Sets y for those rows. Every thread of a parallel region must call it. */
void long_rows_multiply(const long_rows *rows, const tuned_kernel *kernel, const csr_matrix *matrix,
                        const double *x, double *y);

#endif
