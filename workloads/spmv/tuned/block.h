/* The tuned layout's unit of work: a few thousand consecutive rows. Each row is in one of four
 * forms, of which the first two give a row to each vector lane:
 *
 *   band    SLICE_ROWS consecutive rows whose entries lie on a few diagonals. A diagonal needs one
 *           column number, and its part of x is contiguous.
 *   slice   SLICE_ROWS rows of like length. Their columns are 16-bit slots in the stage, a copy of
 *           just those chunks of x that the block's slices use. A block whose columns are too
 *           scattered for that to pay has no stage, and holds the columns themselves.
 *   single  A row that would cost a slice too much padding. It stays in the CSR arrays.
 *   long    More than LONG_ROW entries. The block leaves it to long_rows.h.
 *
 * Padding never lets an infinity in x into a row that does not use it. It is +0.0, which masks x,
 * whereas a stored zero is -0.0. With a stage it points to slot 0, which holds zero, instead. */
#ifndef WORKLOADS_SPMV_TUNED_BLOCK_H
#define WORKLOADS_SPMV_TUNED_BLOCK_H

#include "spmv/matrix.h"

enum {
    SLICE_ROWS = 8,
    LONG_ROW = 2048,
    /* An entry costs 1. Blocks end on a multiple of SLICE_ROWS, and so may run a little over. */
    ROW_COST = 2,
    BLOCK_COST = 32768,
    BLOCK_MOST_ROWS = BLOCK_COST / ROW_COST + SLICE_ROWS,
    BLOCK_MOST_ENTRIES = BLOCK_COST + SLICE_ROWS * LONG_ROW,
    /* The stage is filled in chunks of consecutive elements. The first chunk is for padding. */
    CHUNK = 4,
    STAGE_SLOTS = UINT16_MAX + 1,
    WORDS_PER_VALUE = sizeof(double) / sizeof(uint32_t),
    SCATTERED_STEP_WORDS = SLICE_ROWS * (1 + WORDS_PER_VALUE),
    /* The kernel looks this far past the end of `wide` for columns to prefetch. */
    CHUNKS_AHEAD = 64,
};

enum { STREAMS = 4 };

/* A sequence of lines of SLICE_ROWS values, dealt in turn to arrays that lie far apart. A CPU's
 * prefetchers fetch only so far ahead in one array, so one core reads several faster than one. */
typedef struct {
    double *next[STREAMS];
} value_lines;

static inline double *value_lines_take(value_lines *lines)
{
    double *line = lines->next[0];
#pragma GCC unroll 8
    for (size_t i = 1; i < STREAMS; i++) {
        lines->next[i - 1] = lines->next[i];
    }
    lines->next[STREAMS - 1] = line + SLICE_ROWS;
    return line;
}

/* Rows are counted from `first_row`. */
typedef struct {
    size_t first_row;
    size_t bands, slices, singles;
    size_t staged; /* chunks of x; none if there is no stage */
    /* A line for each diagonal of each band, then with a stage for each step of each slice. */
    value_lines values;
    /* For each band its first row, its number of diagonals, and the first column of each. Then the
     * first column of each staged chunk, ascending. With no stage, each step's columns and values
     * instead: amid scattered reads of x, one stream is faster than several. */
    const uint32_t *wide;
    /* For each slice its number of steps, its rows, and with a stage SLICE_ROWS slots for each
     * step. Then the row of each single. */
    const uint16_t *narrow;
} row_block;

#endif
