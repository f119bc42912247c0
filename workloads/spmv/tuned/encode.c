#include "spmv/tuned/encode.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "spmv/tuned/column_set.h"

/* At least this many of every SLICE_ROWS values are entries and not padding. A band pays sooner
 * than it seems, since it has no slots. */
enum { LEAST_FILL = 6 };

/* A stage pays if more entries than this use the average chunk. */
enum { LEAST_USE = 3 };
_Static_assert((1 + (BLOCK_MOST_ENTRIES - 1) / LEAST_USE) * CHUNK <= STAGE_SLOTS,
               "a stage that pays must fit");

typedef struct {
    const csr_matrix *matrix;
    value_lines values; /* the unused ends of the arrays */
    uint32_t *wide;
    uint16_t *narrow;
    row_block *block; /* being written */
    size_t waiting_count;
    uint16_t waiting[BLOCK_MOST_ROWS]; /* rows that are neither in a band nor long */
    uint16_t sorted[BLOCK_MOST_ROWS];
    column_set chunks; /* of x, each by its column / CHUNK */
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

static double unlike_padding(double value)
{
    return value == 0 ? -0.0 : value;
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
    value_lines values = e->values;
    size_t count = 0;
    for (int64_t start; (start = next_diagonal(matrix, next, end)) != INT64_MAX; count++) {
        if (count == most || start < 0 || (size_t)start + SLICE_ROWS > matrix->cols) {
            return false;
        }
        e->wide[2 + count] = (uint32_t)start;
        double *line = value_lines_take(&values);
        for (int64_t lane = 0; lane < SLICE_ROWS; lane++) {
            bool is_entry = next[lane] < end[lane] && matrix->column[next[lane]] == start + lane;
            line[lane] = is_entry ? unlike_padding(matrix->value[next[lane]++]) : 0;
        }
    }
    e->wide[0] = (uint32_t)(row - e->block->first_row);
    e->wide[1] = (uint32_t)count;
    e->wide += 2 + count;
    e->values = values;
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

/* The first of `rows` is the longest. */
static bool make_a_slice(const encoder *e, const uint16_t *rows)
{
    size_t entries = 0;
    for (size_t lane = 0; lane < SLICE_ROWS; lane++) {
        entries += length_of(e, rows[lane]);
    }
    return entries >= length_of(e, rows[0]) * LEAST_FILL;
}

/* Leaves the slices' rows in `sorted` and the singles in `waiting`. */
static void choose_slices(encoder *e)
{
    row_block *block = e->block;
    sort_waiting(e);
    for (size_t i = 0; i < e->waiting_count;) {
        if (i + SLICE_ROWS <= e->waiting_count && make_a_slice(e, e->sorted + i)) {
            memmove(e->sorted + block->slices++ * SLICE_ROWS, e->sorted + i,
                    SLICE_ROWS * sizeof *e->sorted);
            i += SLICE_ROWS;
        } else {
            e->waiting[block->singles++] = e->sorted[i++];
        }
    }
}

/* Lists the chunks that the slices use at `e->wide`, and returns their number. */
static size_t find_chunks(encoder *e, size_t *entries)
{
    const size_t *row_start = e->matrix->row_start + e->block->first_row;
    for (size_t i = 0; i < e->block->slices * SLICE_ROWS; i++) {
        size_t end = row_start[e->sorted[i] + 1];
        for (size_t k = row_start[e->sorted[i]]; k < end; k++) {
            column_set_add(&e->chunks, e->matrix->column[k] / CHUNK);
        }
        *entries += length_of(e, e->sorted[i]);
    }
    return *entries > 0 ? column_set_list(&e->chunks, e->wide) : 0;
}

/* The last chunk starts early, so as not to pass the end of x. */
static uint32_t chunk_start(const encoder *e, uint32_t chunk)
{
    size_t last = e->matrix->cols - CHUNK;
    return (size_t)chunk * CHUNK < last ? chunk * CHUNK : (uint32_t)last;
}

static uint16_t slot_of(const encoder *e, uint32_t column)
{
    size_t place = 1 + column_set_place(&e->chunks, column / CHUNK);
    return (uint16_t)(place * CHUNK + column - chunk_start(e, column / CHUNK));
}

static void encode_step(encoder *e, const uint16_t *rows, size_t step)
{
    const size_t *row_start = e->matrix->row_start + e->block->first_row;
    double values[SLICE_ROWS] = {0};
    uint32_t columns[SLICE_ROWS] = {0};
    /* The rows that have ended are the last ones. */
    size_t lanes = 0;
    for (; lanes < SLICE_ROWS && step < length_of(e, rows[lanes]); lanes++) {
        values[lanes] = unlike_padding(e->matrix->value[row_start[rows[lanes]] + step]);
        columns[lanes] = e->matrix->column[row_start[rows[lanes]] + step];
    }
    if (e->block->staged == 0) {
        memcpy(e->wide, columns, sizeof columns);
        memcpy(e->wide + SLICE_ROWS, values, sizeof values);
        e->wide += SCATTERED_STEP_WORDS;
        return;
    }
    memcpy(value_lines_take(&e->values), values, sizeof values);
    for (size_t lane = 0; lane < SLICE_ROWS; lane++) {
        *e->narrow++ = lane < lanes ? slot_of(e, columns[lane]) : 0;
    }
}

static void encode_slice(encoder *e, const uint16_t *rows)
{
    size_t steps = length_of(e, rows[0]);
    *e->narrow++ = (uint16_t)steps;
    memcpy(e->narrow, rows, SLICE_ROWS * sizeof *rows);
    e->narrow += SLICE_ROWS;
    for (size_t step = 0; step < steps; step++) {
        encode_step(e, rows, step);
    }
}

static void encode_waiting(encoder *e)
{
    row_block *block = e->block;
    choose_slices(e);
    uint32_t *stage = e->wide;
    size_t entries = 0;
    size_t count = find_chunks(e, &entries);
    if (count * LEAST_USE < entries && e->matrix->cols >= CHUNK) {
        block->staged = count;
        e->wide += count;
    } else {
        column_set_clear(&e->chunks, stage, count);
    }
    for (size_t slice = 0; slice < block->slices; slice++) {
        encode_slice(e, e->sorted + slice * SLICE_ROWS);
    }
    column_set_clear(&e->chunks, stage, block->staged);
    for (size_t i = 0; i < block->staged; i++) {
        stage[i] = chunk_start(e, stage[i]);
    }
    memcpy(e->narrow, e->waiting, block->singles * sizeof *e->waiting);
    e->narrow += block->singles;
}

/* Room for the worst case. What stays unused is never touched, and so takes no memory. */
static row_block *allocate_arrays(encoder *e, size_t blocks, size_t begin, size_t end)
{
    size_t rows = end - begin;
    size_t entries = e->matrix->row_start[end] - e->matrix->row_start[begin];
    /* An odd number of lines keeps the streams in different sets of the caches. */
    size_t stream = ((entries / LEAST_FILL / STREAMS + 1) | 1) * SLICE_ROWS;
    size_t padded = stream * STREAMS;
    size_t lines = (blocks * sizeof(row_block) + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES;
    size_t value_at = lines * CACHE_LINE_BYTES;
    size_t wide_at = value_at + padded * sizeof(double);
    size_t words = padded * (1 + WORDS_PER_VALUE) + rows + CHUNKS_AHEAD;
    size_t narrow_at = wide_at + words * sizeof *e->wide;
    size_t bytes = narrow_at + (padded + 2 * rows) * sizeof *e->narrow;
    char *storage = memory_array(bytes, 1, 1, "the tuned layout");
    if (storage) {
        for (size_t i = 0; i < STREAMS; i++) {
            e->values.next[i] = (double *)(storage + value_at) + i * stream;
        }
        e->wide = (uint32_t *)(storage + wide_at);
        e->narrow = (uint16_t *)(storage + narrow_at);
    }
    return (row_block *)storage;
}

bool blocks_encode(block_list *list, const csr_matrix *matrix, size_t begin, size_t end)
{
    *list = (block_list){0};
    encoder *e = memory_array(1, 1, sizeof *e, "the tuned layout");
    if (!e) {
        return false;
    }
    e->matrix = matrix;
    size_t parts = (rows_cost(matrix, begin, end) + BLOCK_COST - 1) / BLOCK_COST;
    if (column_set_init(&e->chunks, matrix->cols / CHUNK + 1)) {
        list->blocks = allocate_arrays(e, parts, begin, end);
    }
    for (size_t part = 0, row = begin; list->blocks && part < parts; part++) {
        size_t next = rows_cut(matrix, begin, end, part + 1, parts);
        if (next > row) {
            e->block = &list->blocks[list->count++];
            *e->block = (row_block){row, .values = e->values, .wide = e->wide, .narrow = e->narrow};
            encode_bands(e, next);
            encode_waiting(e);
        }
        row = next;
    }
    if (list->blocks) {
        memset(e->wide, 0, CHUNKS_AHEAD * sizeof *e->wide);
    }
    column_set_free(&e->chunks);
    free(e);
    return list->blocks != NULL;
}
