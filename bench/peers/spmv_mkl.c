/* MKL's inspector and executor in the place of the tuned layout. Linked with the rest of
 * loopscope-spmv, it gets the same matrix, check and clock. */

/* The lint runs without MKL. */
#if __has_include(<mkl_spblas.h>)
#include <mkl_spblas.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/message.h"
#include "spmv/layout.h"

enum { EXPECTED_CALLS = 5000 };

static const struct matrix_descr GENERAL = {.type = SPARSE_MATRIX_TYPE_GENERAL};

typedef struct {
    sparse_matrix_t handle;
    MKL_INT row_start[];
} peer_matrix;

static void peer_release(void *stored)
{
    peer_matrix *a = stored;
    mkl_sparse_destroy(a->handle);
    free(a);
}

static void *peer_build(const csr_matrix *matrix, vector_path path)
{
    (void)path;
    peer_matrix *a = memory_array(1, 1, sizeof *a + (matrix->rows + 1) * sizeof(MKL_INT), "MKL");
    if (!a) {
        return NULL;
    }
    a->handle = NULL;
    for (size_t row = 0; row <= matrix->rows; row++) {
        a->row_start[row] = (MKL_INT)matrix->row_start[row];
    }
    if (matrix->nnz > INT32_MAX ||
        mkl_sparse_d_create_csr(&a->handle, SPARSE_INDEX_BASE_ZERO, (MKL_INT)matrix->rows,
                                (MKL_INT)matrix->cols, a->row_start, a->row_start + 1,
                                (MKL_INT *)matrix->column, matrix->value) ||
        mkl_sparse_set_mv_hint(a->handle, SPARSE_OPERATION_NON_TRANSPOSE, GENERAL,
                               EXPECTED_CALLS) ||
        mkl_sparse_set_memory_hint(a->handle, SPARSE_MEMORY_AGGRESSIVE) ||
        mkl_sparse_optimize(a->handle)) {
        message_fail("MKL does not take this matrix");
        peer_release(a);
        return NULL;
    }
    return a;
}

static void peer_multiply(void *stored, const double *x, double *y)
{
    const peer_matrix *a = stored;
    mkl_sparse_d_mv(SPARSE_OPERATION_NON_TRANSPOSE, 1, a->handle, GENERAL, x, 0, y);
}

const matrix_layout TUNED_LAYOUT = {"MKL", peer_build, peer_multiply, peer_release};
#endif
