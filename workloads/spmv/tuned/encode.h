/* Turns rows of a CSR matrix into blocks. */
#ifndef WORKLOADS_SPMV_TUNED_ENCODE_H
#define WORKLOADS_SPMV_TUNED_ENCODE_H

#include "spmv/tuned/block.h"

/* Cuts the rows from `begin` up to `end` into `parts` of like cost, and returns the first row of
 * one, or `end` for the one after the last. All but `end` are a multiple of SLICE_ROWS from
 * `begin`. */
size_t rows_cut(const csr_matrix *matrix, size_t begin, size_t end, size_t part, size_t parts);

size_t rows_cost(const csr_matrix *matrix, size_t begin, size_t end);

typedef struct {
    size_t count;
    row_block *blocks; /* one allocation with all that they point to; release it with free() */
} block_list;

/* Blocks for the rows from `begin` up to `end`. Returns false after a message. */
bool blocks_encode(block_list *list, const csr_matrix *matrix, size_t begin, size_t end);

#endif
