#include "kmeans/start.h"

#include <stdlib.h>

#include "common/memory.h"

/* k-means++ sums its weights over blocks of a fixed size, whatever the number of threads. */
enum { BLOCK_ROWS = 4096 };

/* A distance in one sum would wait for each addition in turn. */
enum { PARTIAL_SUMS = 4 };

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void copy_row(point_set *to, size_t to_row, const point_set *from, size_t from_row)
{
    for (size_t d = 0; d < from->dims; d++) {
        point_set_put(to, to_row, d, point_set_get(from, from_row, d));
    }
}

/* Adds a row to a hash set of 2^n slots, some free. Returns false if it was there already. */
static bool take_row(size_t *taken, size_t slots, size_t row)
{
    size_t slot = random_bits(&(random_stream){row}) & (slots - 1);
    while (taken[slot] != row && taken[slot] != SIZE_MAX) {
        slot = (slot + 1) & (slots - 1);
    }
    bool is_new = taken[slot] != row;
    taken[slot] = row;
    return is_new;
}

/* Floyd's sampling: exactly one draw for each row, and no work that grows with the points. */
static bool start_random(point_set *centroids, const point_set *points, random_stream stream)
{
    size_t distinct = smaller(centroids->count, points->count);
    size_t slots = 1;
    while (slots <= 2 * distinct) {
        slots *= 2;
    }
    size_t *taken = memory_array(slots, 1, sizeof *taken, "the starting rows");
    if (!taken) {
        return false;
    }
    for (size_t slot = 0; slot < slots; slot++) {
        taken[slot] = SIZE_MAX;
    }
    for (size_t c = 0; c < distinct; c++) {
        size_t last = points->count - distinct + c;
        size_t row = random_below(&stream, last + 1);
        if (!take_row(taken, slots, row)) {
            row = last;
            take_row(taken, slots, row);
        }
        copy_row(centroids, c, points, row);
    }
    for (size_t c = distinct; c < centroids->count; c++) {
        copy_row(centroids, c, centroids, c - distinct);
    }
    free(taken);
    return true;
}

/* Lowers each weight of a block to the squared distance from `centre`. Returns their sum. Inlined,
 * so that a constant `type` takes the choice of precision out of the loop. */
static inline __attribute__((always_inline)) double reweigh_block(double *weights, size_t block,
                                                                  point_set points,
                                                                  const point_set *centre,
                                                                  bool is_first, precision type)
{
    points.precision = type;
    const double *target = centre->values;
    size_t end = smaller((block + 1) * BLOCK_ROWS, points.count);
    double total = 0;
    for (size_t row = block * BLOCK_ROWS; row < end; row++) {
        double squares[PARTIAL_SUMS] = {0};
        size_t d = 0;
        for (; d + PARTIAL_SUMS <= points.dims; d += PARTIAL_SUMS) {
#pragma GCC unroll 4
            for (size_t part = 0; part < PARTIAL_SUMS; part++) {
                double difference = point_set_get(&points, row, d + part) - target[d + part];
                squares[part] += difference * difference;
            }
        }
        double squared = (squares[0] + squares[2]) + (squares[1] + squares[3]);
        for (; d < points.dims; d++) {
            double difference = point_set_get(&points, row, d) - target[d];
            squared += difference * difference;
        }
        double former = is_first ? INFINITY : weights[row];
        weights[row] = squared < former ? squared : former;
        total += weights[row];
    }
    return total;
}

/* An index, drawn in proportion to its weight; 0 if all weights are 0. */
static size_t draw_weighted(const double *weights, size_t count, random_stream *stream)
{
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += weights[i];
    }
    double left = total * random_uniform(stream);
    size_t drawn = 0;
    for (size_t i = 0; i < count && left >= 0; i++) {
        if (weights[i] > 0) {
            drawn = i;
            left -= weights[i];
        }
    }
    return drawn;
}

static bool start_plus_plus(point_set *centroids, const point_set *points, random_stream stream)
{
    size_t blocks = (points->count + BLOCK_ROWS - 1) / BLOCK_ROWS;
    double *weights = memory_array(points->count + blocks + points->dims, 1, sizeof *weights,
                                   "the weights of k-means++");
    if (!weights) {
        return false;
    }
    double *block_weights = weights + points->count;
    point_set centre = {1, points->dims, PRECISION_F64, block_weights + blocks};
    copy_row(centroids, 0, points, random_below(&stream, points->count));
    for (size_t c = 1; c < centroids->count; c++) {
        copy_row(&centre, 0, centroids, c - 1);
#pragma omp parallel for schedule(static)
        for (size_t block = 0; block < blocks; block++) {
            block_weights[block] =
                points->precision == PRECISION_F32
                    ? reweigh_block(weights, block, *points, &centre, c == 1, PRECISION_F32)
                    : reweigh_block(weights, block, *points, &centre, c == 1, PRECISION_F64);
        }
        size_t first = draw_weighted(block_weights, blocks, &stream) * BLOCK_ROWS;
        size_t rows = smaller(BLOCK_ROWS, points->count - first);
        copy_row(centroids, c, points, first + draw_weighted(weights + first, rows, &stream));
    }
    free(weights);
    return true;
}

bool start_from_points(point_set *centroids, const point_set *points, start_method method,
                       random_stream seed)
{
    if (method == START_RANDOM) {
        return start_random(centroids, points, seed);
    }
    if (method == START_PLUS_PLUS) {
        return start_plus_plus(centroids, points, seed);
    }
    for (size_t c = 0; c < centroids->count; c++) {
        copy_row(centroids, c, points, c % points->count);
    }
    return true;
}

void start_in_square(point_set *centroids, size_t side)
{
    srand(1234);
    for (size_t c = 0; c < centroids->count; c++) {
        for (size_t d = 0; d < centroids->dims; d++) {
            point_set_put(centroids, c, d, (double)((size_t)rand() % side));
        }
    }
}
