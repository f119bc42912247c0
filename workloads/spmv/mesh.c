#include "spmv/mesh.h"

#include <stdlib.h>

#include "common/memory.h"
#include "spmv/refinement.h"

enum { STENCIL_SIZE = 15 };

/* The nodes that share an edge with `node`, and itself, by their lexicographic positions. */
static size_t find_neighbours(size_t side, size_t node, size_t neighbours[STENCIL_SIZE])
{
    const size_t stride[3] = {1, side, side * side};
    unsigned at_start = 0;
    unsigned at_end = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        size_t coordinate = node / stride[axis] % side;
        at_start |= (unsigned)(coordinate == 0) << axis;
        at_end |= (unsigned)(coordinate == side - 1) << axis;
    }
    size_t count = 0;
    neighbours[count++] = node;
    for (unsigned axes = 1; axes < 8; axes++) {
        size_t step = (axes & 1) + (axes >> 1 & 1) * stride[1] + (axes >> 2) * stride[2];
        if (!(axes & at_start)) {
            neighbours[count++] = node - step;
        }
        if (!(axes & at_end)) {
            neighbours[count++] = node + step;
        }
    }
    return count;
}

static void fill_row(csr_matrix *matrix, size_t side, const uint32_t *number, size_t node,
                     random_stream values)
{
    size_t neighbours[STENCIL_SIZE];
    size_t count = find_neighbours(side, node, neighbours);
    uint32_t *column = matrix->column + matrix->row_start[number[node]];
    double *value = matrix->value + matrix->row_start[number[node]];
    for (size_t k = 0; k < count; k++) {
        size_t place = k;
        for (; place > 0 && column[place - 1] > number[neighbours[k]]; place--) {
            column[place] = column[place - 1];
            value[place] = value[place - 1];
        }
        column[place] = number[neighbours[k]];
        value[place] = 2 * random_uniform(&values) - 1;
    }
}

/* `node_of` is scratch space. Going by rows puts each page near the thread that will read it. */
static void fill(csr_matrix *matrix, size_t side, const uint32_t *number, uint32_t *node_of,
                 random_stream seed)
{
#pragma omp parallel for schedule(static)
    for (size_t node = 0; node < matrix->rows; node++) {
        size_t neighbours[STENCIL_SIZE];
        matrix->row_start[number[node] + 1] = find_neighbours(side, node, neighbours);
        node_of[number[node]] = (uint32_t)node;
    }
    csr_matrix_sum_lengths(matrix);
#pragma omp parallel for schedule(static)
    for (size_t row = 0; row < matrix->rows; row++) {
        fill_row(matrix, side, number, node_of[row], random_branch(seed, node_of[row]));
    }
}

static bool number_nodes(uint32_t *number, size_t side, mesh_numbering numbering)
{
    if (numbering == NUMBERING_HIERARCHICAL) {
        return refinement_number_nodes(number, side);
    }
#pragma omp parallel for schedule(static)
    for (size_t node = 0; node < side * side * side; node++) {
        number[node] = (uint32_t)node;
    }
    return true;
}

/* Each array may fit by itself when they do not fit together, and the run would be killed. */
static bool whole_run_fits(const csr_matrix *matrix)
{
    /* Two copies of a value and its column, and a share of what each row needs. */
    enum { BYTES_PER_ENTRY = 2 * (sizeof(double) + sizeof(uint32_t)) + 4 };
    void *untouched = memory_array(matrix->nnz, 1, BYTES_PER_ENTRY, "this mesh and its layout");
    bool fits = untouched != NULL;
    free(untouched);
    return fits;
}

bool mesh_generate(csr_matrix *matrix, size_t side, mesh_numbering numbering, random_stream seed)
{
    size_t nodes = side * side * side;
    size_t gaps = side - 1;
    size_t edges = 3 * side * side * gaps + 3 * side * gaps * gaps + gaps * gaps * gaps;
    *matrix = (csr_matrix){.rows = nodes, .cols = nodes, .nnz = nodes + 2 * edges};
    if (!whole_run_fits(matrix) || !csr_matrix_allocate(matrix)) {
        return false;
    }
    uint32_t *number = memory_array(nodes, 2, sizeof *number, "the numbering");
    bool ok = number && number_nodes(number, side, numbering);
    if (ok) {
        fill(matrix, side, number, number + nodes, seed);
    }
    free(number);
    return ok;
}
