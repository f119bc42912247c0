/* Two ways to sort points into the cells of a grid, in the order of a tree's leaves. Each does the
 * work of many levels of a k-d tree in one pass. */
#ifndef WORKLOADS_KMEANS_TUNED_SORT_H
#define WORKLOADS_KMEANS_TUNED_SORT_H

#include "kmeans/tuned/grid.h"

#define sort_space_create TUNED_NAME(sort_space_create)
#define sort_space_free TUNED_NAME(sort_space_free)
#define sort_across TUNED_NAME(sort_across)
#define sort_in_place TUNED_NAME(sort_in_place)

enum { SPARE_POINTS = 1 << 18 };

typedef struct {
    real *points;      /* row after row */
    uint32_t *origins; /* a number that moves with each point; may be NULL */
    size_t dims;
} rows;

static inline rows rows_from(rows all, size_t first)
{
    return (rows){&all.points[first * all.dims], all.origins ? &all.origins[first] : NULL,
                  all.dims};
}

static inline void rows_copy(rows to, rows from, size_t count)
{
    memcpy(to.points, from.points, count * from.dims * sizeof *to.points);
    if (to.origins && from.origins) {
        memcpy(to.origins, from.origins, count * sizeof *to.origins);
    }
}

typedef struct {
    rows spare; /* SPARE_POINTS of them, or all if there are fewer; free between sorts */
    uint16_t *cells;
    uint32_t *places, *order, *sources;
} sort_space;

/* For sorting up to `count` points. Returns false after a message. Call sort_space_free() in
 * either case. */
bool sort_space_create(sort_space *space, size_t count, size_t dims, bool has_origins);
void sort_space_free(sort_space *space);

/* Both sorts return the number of cells, a power of two up to GRID_CELLS. If it is 1, nothing has
 * moved. Otherwise cell i holds the rows from starts[i] to starts[i + 1]. */

/* Moves from LANES to SPARE_POINTS points to `to`, about `per_cell` to a cell or fewer. */
size_t sort_across(const sort_space *space, rows from, rows to, size_t count, size_t per_cell,
                   uint32_t *starts);

/* For more than SPARE_POINTS points. It overwrites the spare rows, and leaves a small remainder
 * unsorted after the last cell. */
size_t sort_in_place(const sort_space *space, rows all, size_t count, uint32_t *starts);

#endif
