// Eigen's row-major product in the place of the tuned layout, as in spmv_mkl.c.

// The lint runs without Eigen.
#if __has_include(<Eigen/SparseCore>)
#include <Eigen/SparseCore>
#include <vector>

extern "C" {
#include "spmv/layout.h"
}

namespace
{

struct peer_matrix {
    const csr_matrix *matrix;
    std::vector<int> row_start;
};

void *peer_build(const csr_matrix *matrix, vector_path)
{
    return new peer_matrix{matrix, {matrix->row_start, matrix->row_start + matrix->rows + 1}};
}

void peer_multiply(void *stored, const double *x, double *y)
{
    const auto *peer = static_cast<const peer_matrix *>(stored);
    const csr_matrix &m = *peer->matrix;
    Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>> a(
        static_cast<Eigen::Index>(m.rows), static_cast<Eigen::Index>(m.cols),
        static_cast<Eigen::Index>(m.nnz), peer->row_start.data(),
        reinterpret_cast<const int *>(m.column), m.value);
    Eigen::VectorXd::Map(y, a.rows()).noalias() = a * Eigen::VectorXd::Map(x, a.cols());
}

void peer_release(void *stored)
{
    delete static_cast<peer_matrix *>(stored);
}

} // namespace

const matrix_layout TUNED_LAYOUT = {"Eigen", peer_build, peer_multiply, peer_release};
#endif
