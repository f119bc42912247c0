/* The tuned layout's unit of work: a few thousand consecutive rows. Each row is in one of four
 * forms, of which the first two give a row to each vector lane:
 *
 *   band    SLICE_ROWS consecutive rows whose entries lie on a few diagonals. A diagonal needs one
 *           column number, and its part of x is contiguous.
 *   slice   SLICE_ROWS rows of like length. Their columns are 16-bit slots in the stage, a copy of
 *           just those elements of x that the block's slices use.
 *   single  A row that would cost a slice too much padding. It stays in the CSR arrays.
 *   long    More than LONG_ROW entries. The block leaves it to long_rows.h.
 *
 * Padding never lets an infinity in x into a row that does not use it: in a slice it points to slot
 * 0, which holds zero, and in a band it is +0.0, which masks x. A stored zero is -0.0 there. */
#ifndef WORKLOADS_SPMV_TUNED_BLOCK_H
#define WORKLOADS_SPMV_TUNED_BLOCK_H

#include "spmv/matrix.h"

#ifndef BC
#define BC 32768
#endif
enum {
    SLICE_ROWS = 8,
    LONG_ROW = 2048,
    /* An entry costs 1. Blocks end on a multiple of SLICE_ROWS, and so may run a little over. */
    ROW_COST = 2,
    BLOCK_COST = BC,
    BLOCK_MOST_ROWS = BLOCK_COST / ROW_COST + SLICE_ROWS,
    STAGE_SLOTS = 1 + BLOCK_COST + SLICE_ROWS * LONG_ROW,
    /* The kernel prefetches this far beyond what it reads, so the arrays leave room for that. */
    PREFETCH_ROOM = 4096,
};

_Static_assert(STAGE_SLOTS <= UINT16_MAX + 1, "a slot must fit in 16 bits");

/* Rows are counted from `first_row`. */
typedef struct {
    size_t first_row;
    size_t bands, slices, singles;
    size_t staged; /* slots in use, besides slot 0 */
    /* SLICE_ROWS values for each diagonal of each band, then for each step of each slice. */
    const double *value;
    /* For each band its first row, its number of diagonals, and the first column of each. Then the
     * column that each slot from 1 copies. */
    const uint32_t *wide;
    /* For each slice its number of steps, its rows, and SLICE_ROWS slots for each step. Then the
     * row of each single. */
    const uint16_t *narrow;
} row_block;

#endif
