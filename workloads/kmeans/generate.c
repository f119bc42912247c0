#include "kmeans/generate.h"

static void uniform_point(point_set *points, size_t row, random_stream own)
{
    for (size_t d = 0; d < points->dims; d++) {
        point_set_put(points, row, d, random_uniform(&own));
    }
}

static void blob_point(point_set *points, size_t row, random_stream own, random_stream centre)
{
    for (size_t d = 0; d < points->dims; d++) {
        point_set_put(points, row, d, 20 * random_uniform(&centre) - 10 + random_normal(&own));
    }
}

void generate_points(point_set *points, distribution shape, size_t blobs, random_stream seed)
{
    random_stream rows = random_branch(seed, 0);
    random_stream centres = random_branch(seed, 1);
#pragma omp parallel for schedule(static)
    for (size_t row = 0; row < points->count; row++) {
        random_stream own = random_branch(rows, row);
        if (shape == DISTRIBUTION_BLOBS) {
            random_stream centre = random_branch(centres, random_below(&own, blobs));
            blob_point(points, row, own, centre);
        } else {
            uniform_point(points, row, own);
        }
    }
}
