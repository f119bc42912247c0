/* Finds the nearest centroid of the points that a worker submits, a tile at a time.
 *
 * Points wait with others of their cluster. A centroid more than twice as far from theirs as they
 * are cannot be nearer, so such a group often has few candidates. */
#ifndef WORKLOADS_KMEANS_TUNED_SEARCH_H
#define WORKLOADS_KMEANS_TUNED_SEARCH_H

#include "common/memory.h"
#include "kmeans/tuned/ledger.h"
#include "kmeans/tuned/product.h"

#define search_create TUNED_NAME(search_create)
#define search_free TUNED_NAME(search_free)
#define search_submit TUNED_NAME(search_submit)
#define search_finish TUNED_NAME(search_finish)

#define NO_CLUSTER UINT32_MAX

enum { PREFETCHED_DIMS = 64 };

/* While above < below, a point stays in its cluster. Both allow for rounding. */
typedef struct {
    real above; /* the distance to its centroid */
    real below; /* the distance to every other */
} bounds;

/* What the workers share. Each writes the labels and bounds of its own points. */
typedef struct {
    const real *points;
    size_t dims;
    uint32_t *labels; /* NO_CLUSTER before the first search */
    bounds *known;
    const real *centroids;
    const real *centroid_tiles; /* the same, as tiles whose columns lie end to end */
    candidates everyone;
    product form;
    bool has_product; /* whether `form` may be used */
} assignment;

/* The least and the most that distances can be, given their computed squares. */
ALWAYS_INLINE lanes distances_at_least(lanes squares, rounding error)
{
    lanes least = lanes_min(squares, lanes_all(REAL_MAX)) * (1 - 2 * error.relative);
    return lanes_sqrt(lanes_max(least - error.absolute, lanes_all(0)));
}

ALWAYS_INLINE lanes distances_at_most(lanes squares, rounding error)
{
    return lanes_sqrt(squares * (1 + 2 * error.relative) + error.absolute);
}

/* Past a few lines, the hardware follows a row by itself. */
ALWAYS_INLINE void prefetch_point(const assignment *state, size_t row)
{
    const real *point = &state->points[row * state->dims];
    size_t last = state->dims < PREFETCHED_DIMS ? state->dims - 1 : PREFETCHED_DIMS - 1;
    for (size_t d = 0; d < last; d += CACHE_LINE_BYTES / sizeof(real)) {
        __builtin_prefetch(&point[d]);
    }
    __builtin_prefetch(&point[last]);
}

typedef struct search search;

/* `share` is about how many points the worker has. Returns NULL after a message. */
search *search_create(const assignment *state, ledger book, size_t share);
void search_free(search *self);

/* By the end of search_finish(), these rows have new labels and bounds, and the ledger has their
 * moves. A row that has a cluster needs a valid bound `above`. */
void search_submit(search *self, const size_t *rows, size_t count);
void search_finish(search *self);

#endif
