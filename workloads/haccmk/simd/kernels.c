#include "haccmk/simd/kernels.h"

#include "haccmk/simd/pairs.h"

/* Boxes are tested in groups that fill a word of bits. */
enum { GROUP = 64 };

static triple force_of_all(const particles *sources, triple point)
{
    return total_force(add_pairs((lane_triple){0}, sources, 0, sources->count, point));
}

/* The largest of `sign` times each value. */
static float largest(const float *values, size_t count, float sign)
{
    lanes most = lanes_all(-INFINITY);
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        most = lanes_max(most, sign * lanes_load(values + i));
    }
    for (; i < count; i++) {
        most = lanes_max(most, lanes_all(sign * values[i]));
    }
    float result = most[0];
    for (int lane = 1; lane < LANES; lane++) {
        result = most[lane] > result ? most[lane] : result;
    }
    return result;
}

static void find_range(const float *values, size_t count, float *low, float *high)
{
    *low = -largest(values, count, -1);
    *high = largest(values, count, 1);
}

static void find_boxes(particles *set)
{
    size_t boxes = particles_box_count(set);
#pragma omp for
    for (size_t box = 0; box < boxes; box++) {
        size_t first = box * BOX_SIZE;
        size_t count = box + 1 < boxes ? BOX_SIZE : set->count - first;
        find_range(set->x + first, count, &set->low.x[box], &set->high.x[box]);
        find_range(set->y + first, count, &set->low.y[box], &set->high.y[box]);
        find_range(set->z + first, count, &set->low.z[box], &set->high.z[box]);
    }
}

static lanes gap(const float *low, const float *high, float coordinate)
{
    return lanes_max(lanes_max(lanes_load(low) - coordinate, coordinate - lanes_load(high)),
                     lanes_all(0));
}

/* Has bit i set if box `first` + i comes within range. Rounding is monotonic, and a box's distance
 * is computed just as a particle's is, so no particle is nearer than its box. */
static uint64_t boxes_in_range(const particles *set, size_t first, triple point)
{
    size_t left = particles_box_count(set) - first;
    uint64_t bits = 0;
    for (size_t i = 0; i < left && i < GROUP; i += LANES) {
        size_t box = first + i;
        lane_triple d = {gap(set->low.x + box, set->high.x + box, point.x),
                         gap(set->low.y + box, set->high.y + box, point.y),
                         gap(set->low.z + box, set->high.z + box, point.z)};
        bits |= lanes_below(softened_square(d), SOFTENED_CUTOFF) << i;
    }
    return left < GROUP ? bits & ((UINT64_C(1) << left) - 1) : bits;
}

static triple force_of_near_boxes(const particles *sources, triple point)
{
    lane_triple sum = {0};
    for (size_t first = 0; first < particles_box_count(sources); first += GROUP) {
        for (uint64_t bits = boxes_in_range(sources, first, point); bits;) {
            /* Adding the lowest bit carries through the run of boxes that it starts. */
            uint64_t carried = bits + (bits & -bits);
            size_t begin = first + (size_t)__builtin_ctzll(bits);
            size_t end = first + (carried ? (size_t)__builtin_ctzll(carried) : GROUP);
            sum = add_pairs(sum, sources, begin * BOX_SIZE, end * BOX_SIZE, point);
            bits &= carried;
        }
    }
    return total_force(sum);
}

const simd_kernels PATH_NAME(simd_kernels) = {
    .vector = {NULL, force_of_all},
    .tuned = {find_boxes, force_of_near_boxes},
};
