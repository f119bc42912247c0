/* The matrix of linear elements on a cube cut into Kuhn tetrahedra. A row is an interior node, and
 * its entries are the node and its neighbours at plus and minus each vector of {0,1}^3. */
#ifndef WORKLOADS_SPMV_MESH_H
#define WORKLOADS_SPMV_MESH_H

#include "common/random.h"
#include "spmv/matrix.h"

/* The last side whose cube is within MATRIX_MOST_SIDE. */
enum { MESH_MOST_SIDE = 1290 };

typedef enum { NUMBERING_HIERARCHICAL, NUMBERING_LEXICOGRAPHIC } mesh_numbering;

/* Has side^3 rows. Each entry is drawn by itself from [-1, 1), the same in either numbering and for
 * any number of threads. Returns false after a message. Call csr_matrix_free() in either case. */
bool mesh_generate(csr_matrix *matrix, size_t side, mesh_numbering numbering, random_stream seed);

#endif
