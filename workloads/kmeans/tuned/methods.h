/* The two methods of the tuned kernel, with the contract of kmeans_tuned(). */
#ifndef WORKLOADS_KMEANS_TUNED_METHODS_H
#define WORKLOADS_KMEANS_TUNED_METHODS_H

#include "common/vector_path.h"
#include "kmeans/kernel.h"

enum { TREE_MOST_DIMS = 6 };

typedef bool tuned_method(point_set *points, size_t iterations, clustering *result);

/* Passes the centroids down trees of boxes, and credits a whole box once only one is left. */
tuned_method PATH_VERSIONS(kmeans_by_tree_f32), PATH_VERSIONS(kmeans_by_tree_f64);

/* Keeps bounds on each point's distances, and searches only where they no longer decide. */
tuned_method PATH_VERSIONS(kmeans_by_bounds_f32), PATH_VERSIONS(kmeans_by_bounds_f64);

#endif
