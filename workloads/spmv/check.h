/* The correctness check. */
#ifndef WORKLOADS_SPMV_CHECK_H
#define WORKLOADS_SPMV_CHECK_H

#include "spmv/matrix.h"

/* Holds each row of y to the same row summed serially. They may differ by what rounding can do to
 * two sums of those terms in any order, and no more. Returns false after a message that names the
 * first row to differ, or to overflow. */
bool check_product(const csr_matrix *matrix, const double *x, const double *y);

#endif
