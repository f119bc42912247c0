#include "kmeans/kernel.h"
#include "kmeans/tuned/methods.h"

/* With each dimension more of a cluster's boxes touch its border. In the most that a tree takes,
 * it is the quicker method only for clusters of about this many points or more. */
enum { LARGE_CLUSTER = 1000 };

static bool suits_a_tree(const point_set *points, size_t centroids)
{
    return points->dims < TREE_MOST_DIMS ||
           (points->dims == TREE_MOST_DIMS && points->count / centroids >= LARGE_CLUSTER);
}

bool kmeans_tuned(point_set *points, size_t iterations, vector_path path, clustering *result)
{
    static tuned_method *const by_tree[PRECISION_COUNT][PATH_COUNT] = {
        [PRECISION_F64] = PATH_TABLE(kmeans_by_tree_f64),
        [PRECISION_F32] = PATH_TABLE(kmeans_by_tree_f32),
    };
    static tuned_method *const by_bounds[PRECISION_COUNT][PATH_COUNT] = {
        [PRECISION_F64] = PATH_TABLE(kmeans_by_bounds_f64),
        [PRECISION_F32] = PATH_TABLE(kmeans_by_bounds_f32),
    };
    bool is_tree = suits_a_tree(points, result->centroids.count);
    return (is_tree ? by_tree : by_bounds)[points->precision][path](points, iterations, result);
}
