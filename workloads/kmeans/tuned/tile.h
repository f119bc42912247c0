/* The nearest centroids of a tile of points, one point to a lane. The arithmetic is that of the
 * plain kernel, operation for operation, so both make the same choice even in a near tie. */
#ifndef WORKLOADS_KMEANS_TUNED_TILE_H
#define WORKLOADS_KMEANS_TUNED_TILE_H

#include <stddef.h>

#include "kmeans/tuned/lanes.h"

enum { TILE_VECTORS = VECTOR_REGISTERS > 16 ? 4 : 3, TILE_POINTS = TILE_VECTORS * LANES };

/* Coordinate d of point i is columns[d * stride + i]. */
typedef struct {
    const real *columns;
    size_t stride, dims;
} tile;

/* Indices of centroids, in ascending order. Never empty. */
typedef struct {
    const uint32_t *index;
    size_t count;
} candidates;

/* For each point, the two smallest squared distances and the centroid of the first. */
typedef struct {
    lanes best[TILE_VECTORS], second[TILE_VECTORS];
    lane_ints nearest[TILE_VECTORS];
} ranking;

/* A computed squared distance is off by less than `relative` times itself plus `absolute`, which
 * is for underflow. Both have room to spare for the few operations of a test that uses them. */
typedef struct {
    real relative, absolute;
} rounding;

ALWAYS_INLINE rounding rounding_in(size_t dims)
{
    return (rounding){(real)(dims + 8) * REAL_EPSILON, (real)(dims + 8) * REAL_MIN};
}

ALWAYS_INLINE void ranking_start(ranking *ranks, candidates among)
{
    UNROLLED
    for (size_t v = 0; v < TILE_VECTORS; v++) {
        ranks->best[v] = ranks->second[v] = lanes_all(INFINITY);
        ranks->nearest[v] = (lane_ints){0} + (lane_int)among.index[0];
    }
}

ALWAYS_INLINE void ranking_enter(ranking *ranks, size_t v, lanes distance, uint32_t centroid)
{
    ranks->nearest[v] = lanes_choose(distance < ranks->best[v], (lane_ints){0} + (lane_int)centroid,
                                     ranks->nearest[v]);
    ranks->second[v] = lanes_min(ranks->second[v], lanes_max(ranks->best[v], distance));
    ranks->best[v] = lanes_min(ranks->best[v], distance);
}

ALWAYS_INLINE void tile_squares(tile points, const real *centroid, lanes squares[TILE_VECTORS])
{
    UNROLLED
    for (size_t v = 0; v < TILE_VECTORS; v++) {
        lanes difference = lanes_load(&points.columns[v * LANES]) - centroid[0];
        squares[v] = difference * difference;
    }
    for (size_t d = 1; d < points.dims; d++) {
        UNROLLED
        for (size_t v = 0; v < TILE_VECTORS; v++) {
            lanes difference =
                lanes_load(&points.columns[d * points.stride + v * LANES]) - centroid[d];
            squares[v] += difference * difference;
        }
    }
}

ALWAYS_INLINE ranking tile_scan(tile points, const real *centroids, candidates among, bool by_root)
{
    ranking ranks;
    ranking_start(&ranks, among);
    for (size_t c = 0; c < among.count; c++) {
        lanes squares[TILE_VECTORS];
        tile_squares(points, &centroids[among.index[c] * points.dims], squares);
        UNROLLED
        for (size_t v = 0; v < TILE_VECTORS; v++) {
            ranking_enter(&ranks, v, by_root ? lanes_sqrt(squares[v]) : squares[v], among.index[c]);
        }
    }
    return ranks;
}

ALWAYS_INLINE ranking tile_rank(tile points, const real *centroids, candidates among)
{
    ranking ranks = tile_scan(points, centroids, among, false);
    lane_ints is_close = {0};
    UNROLLED
    for (size_t v = 0; v < TILE_VECTORS; v++) {
        is_close |= ranks.second[v] <= ranks.best[v] * (1 + 4 * REAL_EPSILON);
    }
    /* Two squares that differ can have one root, which makes them a tie. */
    if (__builtin_expect(lanes_any(is_close), false)) {
        ranking roots = tile_scan(points, centroids, among, true);
        UNROLLED
        for (size_t v = 0; v < TILE_VECTORS; v++) {
            ranks.nearest[v] = roots.nearest[v];
        }
    }
    return ranks;
}

#endif
