/* Lloyd's algorithm for a fixed number of iterations. In every kernel a tie goes to the lowest
 * index, and an empty cluster stays where it is. */
#ifndef WORKLOADS_KMEANS_KERNEL_H
#define WORKLOADS_KMEANS_KERNEL_H

#include <stdint.h>

#include "common/vector_path.h"
#include "kmeans/point_set.h"

typedef struct {
    point_set centroids; /* the starting ones on entry, the final ones on return */
    uint32_t *labels;    /* each point's nearest final centroid; NULL if not wanted */
    double inertia;      /* the sum of squared distances to those; not finite after an overflow */
} clustering;

/* Both sets have the kernel's precision and the same dimensions. Returns false after a message. */
typedef bool kmeans_kernel(const point_set *points, size_t iterations, clustering *result);

kmeans_kernel kmeans_plain_f64, kmeans_plain_f32;

/* The same for either precision, on a path that this CPU runs. It may rearrange the points, which
 * are then of no further use; the labels keep the original order. */
bool kmeans_tuned(point_set *points, size_t iterations, vector_path path, clustering *result);

#endif
