/* The tuned layout's inner loops, compiled once for each vector path. */
#ifndef WORKLOADS_SPMV_TUNED_KERNEL_H
#define WORKLOADS_SPMV_TUNED_KERNEL_H

#include "common/vector_path.h"
#include "spmv/tuned/block.h"

typedef struct {
    /* Sets y for the block's rows, except the long ones. `stage` is STAGE_SLOTS of scratch space.
     */
    void (*multiply_block)(const row_block *block, const csr_matrix *matrix, const double *x,
                           double *stage, double *y);
    /* The sum of the products of the entries from `begin` up to `end`, all in one row. */
    double (*sum_entries)(const csr_matrix *matrix, size_t begin, size_t end, const double *x);
} tuned_kernel;

extern const tuned_kernel PATH_VERSIONS(TUNED_KERNEL);

#endif
