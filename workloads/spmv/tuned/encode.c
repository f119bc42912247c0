#include "spmv/tuned/encode.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* At least this many of every SLICE_ROWS values are entries and not padding. A band pays sooner
 * than it seems, since it has no slots. */
enum { LEAST_FILL = 6 };

enum { TABLE_BITS = 17, TABLE_SIZE = 1 << TABLE_BITS };
_Static_assert(TABLE_SIZE >= 2 * STAGE_SLOTS, "the table must stay half empty");

typedef struct {
    const csr_matrix *matrix;
    double *value; /* the unused ends of the arrays */
    uint32_t *wide;
    uint16_t *narrow;
    row_block *block; /* being written */
    size_t waiting_count;
    uint16_t waiting[BLOCK_MOST_ROWS]; /* rows that are neither in a band nor long */
    uint16_t sorted[BLOCK_MOST_ROWS];
    uint16_t slot_table[TABLE_SIZE]; /* a hash table of slots by column; 0 where empty */
} encoder;

size_t rows_cost(const csr_matrix *matrix, size_t begin, size_t end)
{
    return matrix->row_start[end] - matrix->row_start[begin] + ROW_COST * (end - begin);
}

size_t rows_cut(const csr_matrix *matrix, size_t begin, size_t end, size_t part, size_t parts)
{
    if (part == parts) {
        return end;
    }
    size_t wanted = (rows_cost(matrix, begin, end) + parts - 1) / parts * part;
    size_t low = 0;
    size_t high = (end - begin) / SLICE_ROWS;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (rows_cost(matrix, begin, begin + middle * SLICE_ROWS) <= wanted) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return begin + low * SLICE_ROWS;
}

/* The column at which the next diagonal crosses the band's first row. It may be negative. */
static int64_t next_diagonal(const csr_matrix *matrix, const size_t *next, const size_t *end)
{
    int64_t least = INT64_MAX;
    for (int64_t lane = 0; lane < SLICE_ROWS; lane++) {
        int64_t start = next[lane] < end[lane] ? matrix->column[next[lane]] - lane : INT64_MAX;
        least = start < least ? start : least;
    }
    return least;
}

/* Merges the rows from `row` diagonal by diagonal, and keeps the result if it is full enough. */
static bool try_band(encoder *e, size_t row)
{
    const csr_matrix *matrix = e->matrix;
    const size_t *end = matrix->row_start + row + 1;
    size_t next[SLICE_ROWS];
    memcpy(next, matrix->row_start + row, sizeof next);
    size_t most = (end[SLICE_ROWS - 1] - next[0]) / LEAST_FILL;
    size_t count = 0;
    for (int64_t start; (start = next_diagonal(matrix, next, end)) != INT64_MAX; count++) {
        if (count == most || start < 0 || (size_t)start + SLICE_ROWS > matrix->cols) {
            return false;
        }
        e->wide[2 + count] = (uint32_t)start;
        for (int64_t lane = 0; lane < SLICE_ROWS; lane++) {
            double value = 0;
            if (next[lane] < end[lane] && matrix->column[next[lane]] == start + lane) {
                value = matrix->value[next[lane]++];
                value = value == 0 ? -0.0 : value;
            }
            e->value[count * SLICE_ROWS + (size_t)lane] = value;
        }
    }
    e->wide[0] = (uint32_t)(row - e->block->first_row);
    e->wide[1] = (uint32_t)count;
    e->wide += 2 + count;
    e->value += count * SLICE_ROWS;
    e->block->bands++;
    return true;
}

static void encode_bands(encoder *e, size_t end)
{
    e->waiting_count = 0;
    for (size_t row = e->block->first_row; row < end; row += SLICE_ROWS) {
        uint16_t *group = e->waiting + e->waiting_count;
        size_t count = 0;
        for (size_t r = row; r < row + SLICE_ROWS && r < end; r++) {
            if (csr_row_length(e->matrix, r) <= LONG_ROW) {
                group[count++] = (uint16_t)(r - e->block->first_row);
            }
        }
        if (count < SLICE_ROWS || !try_band(e, row)) {
            e->waiting_count += count;
        }
    }
}

static size_t length_of(const encoder *e, uint16_t row)
{
    return csr_row_length(e->matrix, e->block->first_row + row);
}

/* Longest first. Rows of one length keep their order, and so their locality. */
static void sort_waiting(encoder *e)
{
    uint32_t place[LONG_ROW + 2] = {0};
    for (size_t i = 0; i < e->waiting_count; i++) {
        place[LONG_ROW - length_of(e, e->waiting[i]) + 1]++;
    }
    for (size_t i = 0; i < LONG_ROW; i++) {
        place[i + 1] += place[i];
    }
    for (size_t i = 0; i < e->waiting_count; i++) {
        e->sorted[place[LONG_ROW - length_of(e, e->waiting[i])]++] = e->waiting[i];
    }
}

/* Slots are given in order of first use. The staged columns are at `e->wide`. */
static uint16_t slot_of(encoder *e, uint32_t column)
{
    uint32_t place = column * 0x9e3779b1U >> (32 - TABLE_BITS);
    while (e->slot_table[place] && e->wide[e->slot_table[place] - 1] != column) {
        place = (place + 1) % TABLE_SIZE;
    }
    if (!e->slot_table[place]) {
        e->wide[e->block->staged++] = column;
        e->slot_table[place] = (uint16_t)e->block->staged;
    }
    return e->slot_table[place];
}

/* The first of `rows` is the longest. */
static bool try_slice(encoder *e, const uint16_t *rows)
{
    size_t steps = length_of(e, rows[0]);
    size_t entries = 0;
    for (size_t lane = 0; lane < SLICE_ROWS; lane++) {
        entries += length_of(e, rows[lane]);
    }
    if (entries < steps * LEAST_FILL) {
        return false;
    }
    *e->narrow++ = (uint16_t)steps;
    memcpy(e->narrow, rows, SLICE_ROWS * sizeof *rows);
    e->narrow += SLICE_ROWS;
    for (size_t lane = 0; lane < SLICE_ROWS; lane++) {
        size_t first = e->matrix->row_start[e->block->first_row + rows[lane]];
        size_t length = length_of(e, rows[lane]);
        for (size_t step = 0; step < steps; step++) {
            size_t place = step * SLICE_ROWS + lane;
            e->value[place] = step < length ? e->matrix->value[first + step] : 0;
            e->narrow[place] = step < length ? slot_of(e, e->matrix->column[first + step]) : 0;
        }
    }
    e->value += steps * SLICE_ROWS;
    e->narrow += steps * SLICE_ROWS;
    e->block->slices++;
    return true;
}

static void encode_slices(encoder *e)
{
    row_block *block = e->block;
    sort_waiting(e);
    uint16_t *singles = e->waiting;
    for (size_t i = 0; i < e->waiting_count;) {
        if (i + SLICE_ROWS <= e->waiting_count && try_slice(e, e->sorted + i)) {
            i += SLICE_ROWS;
        } else {
            singles[block->singles++] = e->sorted[i++];
        }
    }
    memcpy(e->narrow, singles, block->singles * sizeof *singles);
    e->narrow += block->singles;
    e->wide += block->staged;
    if (block->staged > 0) {
        memset(e->slot_table, 0, sizeof e->slot_table);
    }
}

/* Room for the worst case. What stays unused is never touched, and so takes no memory. */
static row_block *allocate_arrays(encoder *e, size_t blocks, size_t begin, size_t end)
{
    size_t rows = end - begin;
    size_t entries = e->matrix->row_start[end] - e->matrix->row_start[begin];
    size_t padded = entries * SLICE_ROWS / LEAST_FILL + PREFETCH_ROOM;
    size_t lines = (blocks * sizeof(row_block) + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES;
    size_t value_at = lines * CACHE_LINE_BYTES;
    size_t wide_at = value_at + padded * sizeof *e->value;
    size_t narrow_at = wide_at + (entries + rows + PREFETCH_ROOM) * sizeof *e->wide;
    size_t bytes = narrow_at + (padded + 2 * rows) * sizeof *e->narrow;
    char *storage = memory_array(bytes, 1, 1, "the tuned layout");
    if (storage) {
        e->value = (double *)(storage + value_at);
        e->wide = (uint32_t *)(storage + wide_at);
        e->narrow = (uint16_t *)(storage + narrow_at);
    }
    return (row_block *)storage;
}

bool blocks_encode(block_list *list, const csr_matrix *matrix, size_t begin, size_t end,
                   size_t block_cost)
{
    *list = (block_list){0};
    encoder *e = memory_array(1, 1, sizeof *e, "the tuned layout");
    if (!e) {
        return false;
    }
    e->matrix = matrix;
    memset(e->slot_table, 0, sizeof e->slot_table);
    size_t parts = (rows_cost(matrix, begin, end) + block_cost - 1) / block_cost;
    list->blocks = allocate_arrays(e, parts, begin, end);
    for (size_t part = 0, row = begin; list->blocks && part < parts; part++) {
        size_t next = rows_cut(matrix, begin, end, part + 1, parts);
        if (next > row) {
            e->block = &list->blocks[list->count++];
            *e->block = (row_block){row, .value = e->value, .wide = e->wide, .narrow = e->narrow};
            encode_bands(e, next);
            encode_slices(e);
        }
        row = next;
    }
    free(e);
    return list->blocks != NULL;
}
