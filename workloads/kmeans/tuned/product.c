#include "kmeans/tuned/product.h"

#include <stdlib.h>

#include "common/memory.h"

enum {
    BLOCK_CENTROIDS = 4, /* with a tile's vectors, their sums fill three quarters of 16 registers */
    ORIGIN_SAMPLES = 31,
};

#define LARGEST_NORM (REAL_MAX / 16)

/* Times |x|^2 + |c|^2, this exceeds the error of the form and that of a direct distance together.
 */
static real error_share(size_t dims)
{
    return 3 * rounding_in(dims).relative;
}

/* A median, which no outlier drags away. */
static real typical_coordinate(const point_set *points, size_t d)
{
    real sorted[ORIGIN_SAMPLES];
    for (size_t s = 0; s < ORIGIN_SAMPLES; s++) {
        real value = (real)point_set_get(points, points->count * s / ORIGIN_SAMPLES, d);
        size_t at = s;
        for (; at > 0 && sorted[at - 1] > value; at--) {
            sorted[at] = sorted[at - 1];
        }
        sorted[at] = value;
    }
    return sorted[ORIGIN_SAMPLES / 2];
}

bool product_create(product *form, const point_set *points, size_t centroids)
{
    size_t dims = points->dims;
    *form = (product){.dims = dims};
    form->factors = memory_array(centroids + 1, dims + 1, sizeof(real), "the centroids' factors");
    if (!form->factors) {
        return false;
    }
    form->origin = &form->factors[centroids * (dims + 1)];
#pragma omp parallel for schedule(static)
    for (size_t d = 0; d < dims; d++) {
        form->origin[d] = typical_coordinate(points, d);
    }
    return true;
}

void product_free(product *form)
{
    free(form->factors);
}

bool product_set_centroid(const product *form, size_t c, const real *centroid)
{
    real *factors = &form->factors[c * (form->dims + 1)];
    real norm = 0;
    for (size_t d = 0; d < form->dims; d++) {
        real shifted = centroid[d] - form->origin[d];
        factors[d] = -2 * shifted;
        norm += shifted * shifted;
    }
    factors[form->dims] = norm * (1 - error_share(form->dims));
    return norm < LARGEST_NORM && error_share(form->dims) < (real)0.125;
}

ALWAYS_INLINE void rank_block(const product *form, const real *columns, const uint32_t *index,
                              size_t count, ranking *ranks)
{
    size_t dims = form->dims;
    const real *factors[BLOCK_CENTROIDS];
    lanes scores[BLOCK_CENTROIDS][TILE_VECTORS];
    UNROLLED
    for (size_t c = 0; c < count; c++) {
        factors[c] = &form->factors[index[c] * (dims + 1)];
        UNROLLED
        for (size_t v = 0; v < TILE_VECTORS; v++) {
            scores[c][v] = lanes_all(factors[c][dims]);
        }
    }
    size_t d = 0;
    do {
        UNROLLED
        for (size_t c = 0; c < count; c++) {
            UNROLLED
            for (size_t v = 0; v < TILE_VECTORS; v++) {
                scores[c][v] = lanes_multiply_add(lanes_load(&columns[d * TILE_POINTS + v * LANES]),
                                                  lanes_all(factors[c][d]), scores[c][v]);
            }
        }
    } while (++d < dims);
    UNROLLED
    for (size_t v = 0; v < TILE_VECTORS; v++) {
        UNROLLED
        for (size_t c = 0; c < count; c++) {
            ranking_enter(ranks, v, scores[c][v], index[c]);
        }
    }
}

/* Not inlined, which keeps the ranking in memory and the registers for the sums. */
__attribute__((noinline)) static void rank_all(const product *form, const real *columns,
                                               candidates among, ranking *ranks)
{
    size_t c = 0;
    for (; c + BLOCK_CENTROIDS <= among.count; c += BLOCK_CENTROIDS) {
        rank_block(form, columns, &among.index[c], BLOCK_CENTROIDS, ranks);
    }
    for (; c < among.count; c++) {
        rank_block(form, columns, &among.index[c], 1, ranks);
    }
}

ranking product_rank(const product *form, real *columns, candidates among)
{
    size_t dims = form->dims;
    lanes norms[TILE_VECTORS] = {0};
    for (size_t d = 0; d < dims; d++) {
        UNROLLED
        for (size_t v = 0; v < TILE_VECTORS; v++) {
            real *values = &columns[d * TILE_POINTS + v * LANES];
            lanes shifted = lanes_load(values) - form->origin[d];
            lanes_store(values, shifted);
            norms[v] = lanes_multiply_add(shifted, shifted, norms[v]);
        }
    }
    ranking ranks;
    ranking_start(&ranks, among);
    rank_all(form, columns, among, &ranks);
    real share = error_share(dims);
    real underflow = rounding_in(dims).absolute;
    for (size_t v = 0; v < TILE_VECTORS; v++) {
        lanes nearest_norms;
        for (int lane = 0; lane < LANES; lane++) {
            nearest_norms[lane] =
                form->factors[(uint32_t)ranks.nearest[v][lane] * (dims + 1) + dims];
        }
        ranks.best[v] +=
            norms[v] * (1 + share) + nearest_norms * (share * 2 / (1 - share)) + underflow;
        lanes second = ranks.second[v] + norms[v] * (1 - share) - underflow;
        ranks.second[v] = (lanes)((lane_ints)second & (norms[v] < LARGEST_NORM));
    }
    return ranks;
}
