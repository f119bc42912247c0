/* The starting centroids. They never depend on the number of threads. */
#ifndef WORKLOADS_KMEANS_START_H
#define WORKLOADS_KMEANS_START_H

#include "common/random.h"
#include "kmeans/point_set.h"

typedef enum {
    START_FIRST,     /* the first rows */
    START_RANDOM,    /* distinct rows, drawn uniformly */
    START_PLUS_PLUS, /* each drawn in proportion to its squared distance from the earlier ones */
} start_method;

/* Fills the allocated `centroids` with rows of `points`, which is not empty. Where there are too
 * few points, rows repeat. Returns false after a message. */
bool start_from_points(point_set *centroids, const point_set *points, start_method method,
                       random_stream seed);

/* Fills them with `rand() % side` after srand(1234), as the positional command line promises. */
void start_in_square(point_set *centroids, size_t side);

#endif
