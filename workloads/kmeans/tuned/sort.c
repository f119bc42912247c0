#include "kmeans/tuned/sort.h"

#include <stdlib.h>

#include "common/memory.h"

enum {
    BLOCK_POINTS = 256, /* sort_in_place() moves whole blocks, each of one cell's points */
    BLOCK_STRIDE = BLOCK_POINTS + 20, /* keeps the spare blocks out of each other's cache sets */
    COARSE_CELLS = 256,               /* at most, for a block of each to stay in cache */
    COARSE_POINTS = SPARE_POINTS / 4,
    SAMPLE_POINTS = 1024,
};

_Static_assert(COARSE_CELLS *BLOCK_STRIDE < SPARE_POINTS, "the blocks fit in the spare rows");

bool sort_space_create(sort_space *space, size_t count, size_t dims, bool has_origins)
{
    const char *what = "sorting the points";
    size_t spare = count < SPARE_POINTS ? count : SPARE_POINTS;
    size_t blocks = count / BLOCK_POINTS;
    *space = (sort_space){.spare = {memory_array(spare, dims, sizeof(real), what), NULL, dims}};
    space->cells =
        space->spare.points ? memory_array(spare + blocks, 1, sizeof(uint16_t), what) : NULL;
    size_t numbers = 2 * (size_t)GRID_CELLS + blocks + (has_origins ? spare : 0);
    space->places = space->cells ? memory_array(numbers, 1, sizeof(uint32_t), what) : NULL;
    if (!space->places) {
        return false;
    }
    space->order = &space->places[GRID_CELLS];
    space->sources = &space->order[GRID_CELLS];
    space->spare.origins = has_origins ? &space->sources[blocks] : NULL;
    return true;
}

void sort_space_free(sort_space *space)
{
    free(space->spare.points);
    free(space->cells);
    free(space->places);
}

ALWAYS_INLINE void move_row(rows to, size_t to_row, rows from, size_t from_row, size_t dims)
{
    memcpy(&to.points[to_row * dims], &from.points[from_row * dims], dims * sizeof(real));
    if (to.origins && from.origins) {
        to.origins[to_row] = from.origins[from_row];
    }
}

/* Given the cells of `count` items of `size` rows, fills `starts`, and space->places with the
 * first item of each cell. */
static void lay_out(const sort_space *space, const grid *cells, size_t count, uint32_t size,
                    uint32_t *starts)
{
    uint32_t *places = space->places;
    size_t cell_count = (size_t)1 << cells->bits;
    memset(places, 0, cell_count * sizeof *places);
    for (size_t i = 0; i < count; i++) {
        places[space->cells[i]]++;
    }
    grid_order(cells, space->order);
    starts[0] = 0;
    for (size_t i = 0; i < cell_count; i++) {
        starts[i + 1] = starts[i] + places[space->order[i]] * size;
        places[space->order[i]] = starts[i] / size;
    }
}

ALWAYS_INLINE size_t counting_sort(const sort_space *space, rows from, rows to, size_t count,
                                   size_t per_cell, uint32_t *starts, size_t dims)
{
    box around = box_around(from.points, count, dims);
    grid cells = grid_over(&around, (count + per_cell - 1) / per_cell, dims);
    if (cells.bits > 0) {
        uint16_t *found = space->cells;
        uint32_t *places = space->places;
        grid_find_cells(cells, from.points, count, found, dims);
        lay_out(space, &cells, count, 1, starts);
        for (size_t i = 0; i < count; i++) {
            move_row(to, places[found[i]]++, from, i, dims);
        }
    }
    return (size_t)1 << cells.bits;
}

size_t sort_across(const sort_space *space, rows from, rows to, size_t count, size_t per_cell,
                   uint32_t *starts)
{
    return WITH_CONSTANT_DIMS(from.dims, counting_sort, space, from, to, count, per_cell, starts);
}

/* A sample spares a pass over memory, and usually misses the outliers. */
static grid coarse_grid(const sort_space *space, rows all, size_t count)
{
    for (size_t i = 0; i < SAMPLE_POINTS; i++) {
        move_row(space->spare, i, all, i * (count - 1) / (SAMPLE_POINTS - 1), all.dims);
    }
    box around = box_around(space->spare.points, SAMPLE_POINTS, all.dims);
    size_t wanted = count / COARSE_POINTS + 1;
    return grid_over(&around, wanted < COARSE_CELLS ? wanted : COARSE_CELLS, all.dims);
}

/* Collects each cell's points in a spare block, and writes a full block over rows that have been
 * read. Returns the number of blocks, whose cells are in space->cells. The rest follows them. */
ALWAYS_INLINE size_t deal_into_blocks(const sort_space *space, const grid *cells, rows all,
                                      size_t count, size_t dims)
{
    rows spare = space->spare;
    uint32_t filled[COARSE_CELLS] = {0};
    size_t blocks = 0;
    for (size_t first = 0; first < count; first += BLOCK_POINTS) {
        size_t length = count - first < BLOCK_POINTS ? count - first : BLOCK_POINTS;
        uint16_t found[BLOCK_POINTS];
        grid_find_cells(*cells, &all.points[first * dims], length, found, dims);
        for (size_t i = 0; i < length; i++) {
            size_t cell = found[i];
            move_row(spare, cell * BLOCK_STRIDE + filled[cell]++, all, first + i, dims);
            if (filled[cell] == BLOCK_POINTS) {
                rows_copy(rows_from(all, blocks * BLOCK_POINTS),
                          rows_from(spare, cell * BLOCK_STRIDE), BLOCK_POINTS);
                space->cells[blocks++] = (uint16_t)cell;
                filled[cell] = 0;
            }
        }
    }
    size_t end = blocks * BLOCK_POINTS;
    for (size_t cell = 0; cell < COARSE_CELLS; end += filled[cell++]) {
        rows_copy(rows_from(all, end), rows_from(spare, cell * BLOCK_STRIDE), filled[cell]);
    }
    return blocks;
}

/* Brings block sources[i] to place i, one cycle of the permutation after another. */
static void permute_blocks(const sort_space *space, rows all, size_t blocks)
{
    uint32_t *sources = space->sources;
    for (size_t start = 0; start < blocks; start++) {
        if (sources[start] == start) {
            continue;
        }
        rows_copy(space->spare, rows_from(all, start * BLOCK_POINTS), BLOCK_POINTS);
        for (size_t hole = start; sources[hole] != hole;) {
            size_t source = sources[hole];
            rows_copy(rows_from(all, hole * BLOCK_POINTS),
                      source == start ? space->spare : rows_from(all, source * BLOCK_POINTS),
                      BLOCK_POINTS);
            sources[hole] = (uint32_t)hole;
            hole = source;
        }
    }
}

size_t sort_in_place(const sort_space *space, rows all, size_t count, uint32_t *starts)
{
    grid cells = coarse_grid(space, all, count);
    if (cells.bits > 0) {
        size_t blocks = WITH_CONSTANT_DIMS(all.dims, deal_into_blocks, space, &cells, all, count);
        lay_out(space, &cells, blocks, BLOCK_POINTS, starts);
        for (size_t block = 0; block < blocks; block++) {
            space->sources[space->places[space->cells[block]]++] = (uint32_t)block;
        }
        permute_blocks(space, all, blocks);
    }
    return (size_t)1 << cells.bits;
}
