/* Synthetic points. They depend on the seed, and never on the number of threads. */
#ifndef WORKLOADS_KMEANS_GENERATE_H
#define WORKLOADS_KMEANS_GENERATE_H

#include "common/random.h"
#include "kmeans/point_set.h"

typedef enum {
    DISTRIBUTION_UNIFORM, /* in the unit cube */
    DISTRIBUTION_BLOBS,   /* unit normal, around centres that are uniform in [-10, 10) */
} distribution;

/* Fills an allocated set. `blobs` is the number of centres, at least 1. */
void generate_points(point_set *points, distribution shape, size_t blobs, random_stream seed);

#endif
