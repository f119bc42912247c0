/* A regular grid over points of a few dimensions. It only decides which points lie together, so no
 * result depends on its rounding. */
#ifndef WORKLOADS_KMEANS_TUNED_GRID_H
#define WORKLOADS_KMEANS_TUNED_GRID_H

#include "kmeans/tuned/lanes.h"
#include "kmeans/tuned/methods.h"

/* Calls `function(..., dims)` with `dims` as a constant. */
#define WITH_CONSTANT_DIMS(dims, function, ...)                                                    \
    ((dims) == 1   ? function(__VA_ARGS__, 1)                                                      \
     : (dims) == 2 ? function(__VA_ARGS__, 2)                                                      \
     : (dims) == 3 ? function(__VA_ARGS__, 3)                                                      \
     : (dims) == 4 ? function(__VA_ARGS__, 4)                                                      \
     : (dims) == 5 ? function(__VA_ARGS__, 5)                                                      \
                   : function(__VA_ARGS__, TREE_MOST_DIMS))

enum { GRID_BITS = 12, GRID_CELLS = 1 << GRID_BITS }; /* at most */

typedef struct {
    real low[TREE_MOST_DIMS], high[TREE_MOST_DIMS];
} box;

/* Cells are numbered with the bits of each dimension side by side. */
typedef struct {
    real low[TREE_MOST_DIMS], scale[TREE_MOST_DIMS], last[TREE_MOST_DIMS];
    int shift[TREE_MOST_DIMS];
    int bits;
    int halved[GRID_BITS]; /* the dimension that each level of the tree cuts */
} grid;

/* For LANES points or more. It takes `dims` vectors at a time, so
 * that each lane meets one dimension only. */
ALWAYS_INLINE box box_around(const real *points, size_t count, size_t dims)
{
    lanes low[TREE_MOST_DIMS];
    lanes high[TREE_MOST_DIMS];
    box around = {0};
    for (size_t d = 0; d < dims; d++) {
        low[d] = lanes_all(around.low[d] = INFINITY);
        high[d] = lanes_all(around.high[d] = -INFINITY);
    }
    for (size_t i = 0; i < count; i += LANES) {
        const real *group = &points[(i + LANES < count ? i : count - LANES) * dims];
        UNROLLED
        for (size_t v = 0; v < dims; v++) {
            low[v] = lanes_min(low[v], lanes_load(&group[v * LANES]));
            high[v] = lanes_max(high[v], lanes_load(&group[v * LANES]));
        }
    }
    for (size_t at = 0; at < dims * LANES; at++) {
        real least = low[at / LANES][at % LANES];
        real most = high[at / LANES][at % LANES];
        size_t d = at % dims;
        around.low[d] = least < around.low[d] ? least : around.low[d];
        around.high[d] = most > around.high[d] ? most : around.high[d];
    }
    return around;
}

/* Halves the longest side until there are enough cells. Equal points give no bits. */
static inline grid grid_over(const box *around, size_t least_cells, size_t dims)
{
    grid cells = {0};
    int bits[TREE_MOST_DIMS] = {0};
    double side[TREE_MOST_DIMS] = {0};
    for (size_t d = 0; d < dims; d++) {
        side[d] = (double)around->high[d] - around->low[d];
    }
    while (cells.bits < GRID_BITS && (size_t)1 << cells.bits < least_cells) {
        size_t longest = 0;
        for (size_t d = 1; d < dims; d++) {
            longest = side[d] > side[longest] ? d : longest;
        }
        if (side[longest] == 0) {
            break;
        }
        side[longest] /= 2;
        bits[longest]++;
        cells.halved[cells.bits++] = (int)longest;
    }
    for (size_t d = 0; d < dims; d++) {
        cells.low[d] = around->low[d];
        cells.scale[d] = bits[d] ? (real)(1 / side[d]) : 0;
        cells.last[d] = (real)((1 << bits[d]) - 1);
        cells.shift[d] = d ? cells.shift[d - 1] + bits[d - 1] : 0;
    }
    return cells;
}

/* The cells in the order of the tree's leaves. */
static inline void grid_order(const grid *cells, uint32_t *order)
{
    int used[TREE_MOST_DIMS] = {0};
    order[0] = 0;
    for (int bit = 0; bit < cells->bits; bit++) {
        int d = cells->halved[cells->bits - 1 - bit];
        uint32_t step = 1U << (cells->shift[d] + used[d]++);
        for (size_t i = 0; i < (size_t)1 << bit; i++) {
            order[((size_t)1 << bit) + i] = order[i] + step;
        }
    }
}

/* A point outside the grid gets the nearest cell. */
ALWAYS_INLINE void grid_find_cells(grid cells, const real *points, size_t count, uint16_t *found,
                                   size_t dims)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        int cell = 0;
        UNROLLED
        for (size_t d = 0; d < dims; d++) {
            /* Written so that the NaN of an overflow lands in the first cell. */
            real place = (points[i * dims + d] - cells.low[d]) * cells.scale[d];
            place = place > 0 ? place : 0;
            cell |= (int)(place < cells.last[d] ? place : cells.last[d]) << cells.shift[d];
        }
        found[i] = (uint16_t)cell;
    }
}

#endif
