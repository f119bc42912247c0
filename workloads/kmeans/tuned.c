#include "kmeans/kernel.h"
#include "kmeans/tuned/methods.h"

static bool suits_a_tree(const point_set *points)
{
    return points->dims <= TREE_MOST_DIMS;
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
    tuned_method *method = (suits_a_tree(points) ? by_tree : by_bounds)[points->precision][path];
    return method(points, iterations, result);
}
