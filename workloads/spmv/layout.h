/* A way to store a matrix, with the kernel that multiplies by it. */
#ifndef WORKLOADS_SPMV_LAYOUT_H
#define WORKLOADS_SPMV_LAYOUT_H

#include "common/vector_path.h"
#include "spmv/matrix.h"

typedef struct {
    const char *name;
    /* The result may borrow from `matrix`, and serves the present number of threads. Only the tuned
     * layout heeds `path`. Returns NULL after a message. */
    void *(*build)(const csr_matrix *matrix, vector_path path);
    /* y = A x. The vectors do not overlap. */
    void (*multiply)(void *stored, const double *x, double *y);
    void (*release)(void *stored);
} matrix_layout;

extern const matrix_layout CSR_LAYOUT, ELLPACK_LAYOUT, TUNED_LAYOUT;

#endif
