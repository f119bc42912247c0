/* Distances as |x|^2 - 2 x.c + |c|^2, at one multiply-add for each coordinate. That form cancels,
 * so it is taken about an origin amid the data and yields bounds, not values. */
#ifndef WORKLOADS_KMEANS_TUNED_PRODUCT_H
#define WORKLOADS_KMEANS_TUNED_PRODUCT_H

#include "kmeans/point_set.h"
#include "kmeans/tuned/tile.h"

#define product_create TUNED_NAME(product_create)
#define product_free TUNED_NAME(product_free)
#define product_set_centroid TUNED_NAME(product_set_centroid)
#define product_rank TUNED_NAME(product_rank)

typedef struct {
    size_t dims;
    real *origin;
    real *factors; /* for each centroid, -2 c and then |c|^2 less its share of the error */
} product;

/* Returns false after a message. Call product_free() in either case. */
bool product_create(product *form, const point_set *points, size_t centroids);
void product_free(product *form);

/* Returns false for a centroid so far out that the form could overflow, and must not be used. */
bool product_set_centroid(const product *form, size_t c, const real *centroid);

/* Ranks a tile whose columns lie end to end, and overwrites them. `best` is at least the squared
 * distance to `nearest`, and `second` at most that to any other; only where best < second is
 * `nearest` sure to be right. */
ranking product_rank(const product *form, real *columns, candidates among);

#endif
