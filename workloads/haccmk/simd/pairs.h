/* The force between one point and a run of particles, a vector of them at a time. */
#ifndef WORKLOADS_HACCMK_SIMD_PAIRS_H
#define WORKLOADS_HACCMK_SIMD_PAIRS_H

#include "haccmk/force.h"
#include "haccmk/simd/lanes.h"

/* All is in terms of t = s + SOFTENING, which costs no more to compute than s. */
#define SOFTENED_CUTOFF (CUTOFF + SOFTENING)

/* A factor that is taken out of every pair's force and applied to the sum. */
#define COMMON_FACTOR 1.5f

/* The long-range polynomial as a cubic in t, which equals it at the four Chebyshev points of the
 * range. That moves f by at most 1.3e-8 of its value, less than rounding to float does. */
#define C0 (0.271590194f / COMMON_FACTOR)
#define C1 (-0.0757864814f / COMMON_FACTOR)
#define C2 (0.0115553157f / COMMON_FACTOR)
#define C3 (-0.00103359274f / COMMON_FACTOR)

typedef struct {
    lanes x, y, z;
} lane_triple;

static inline lanes softened_square(lane_triple d)
{
    return SOFTENING + d.x * d.x + d.y * d.y + d.z * d.z;
}

/* f / COMMON_FACTOR. */
static inline lanes force_factor(lanes t)
{
    lanes long_range = C0 + t * (C1 + t * (C2 + t * C3));
    /* For y close to t^(-1/2), Newton's step gives t^(-3/2) = 1.5 y^3 (5/3 - t y^2). */
    lanes y = lanes_rough_rsqrt(t);
    lanes y2 = y * y;
    return y * y2 * (5.0f / 3 - t * y2) - long_range;
}

/* Adds the particles from `begin`, which starts a box, up to `end`. One at the point itself needs
 * no exception: f is finite, and its offset is zero. */
static inline lane_triple add_pairs(lane_triple sum, const particles *sources, size_t begin,
                                    size_t end, triple point)
{
    for (size_t j = begin; j < end; j += LANES) {
        lane_triple d = {lanes_load(sources->x + j) - point.x, lanes_load(sources->y + j) - point.y,
                         lanes_load(sources->z + j) - point.z};
        lanes t = softened_square(d);
        lanes uncut = lanes_load(sources->mass + j) * force_factor(t);
        lanes weight = lanes_where_below(uncut, t, SOFTENED_CUTOFF);
        sum = (lane_triple){sum.x + weight * d.x, sum.y + weight * d.y, sum.z + weight * d.z};
    }
    return sum;
}

static inline triple total_force(lane_triple sum)
{
    return (triple){COMMON_FACTOR * lanes_sum(sum.x), COMMON_FACTOR * lanes_sum(sum.y),
                    COMMON_FACTOR * lanes_sum(sum.z)};
}

#endif
