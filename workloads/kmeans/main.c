#include <omp.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/message.h"
#include "kmeans/input/point_file.h"
#include "kmeans/options.h"
#include "kmeans/results.h"

/* What the seed is used for. Each use has its own stream, so that none shifts another. */
typedef enum { SEED_POINTS, SEED_START } seed_use;

static random_stream stream_for(const kmeans_options *options, seed_use use)
{
    return random_branch((random_stream){options->seed}, use);
}

static bool obtain_points(const kmeans_options *options, point_set *points)
{
    *points = (point_set){options->points, options->dims, options->precision, NULL};
    if (options->input) {
        return point_file_read(options->input, points);
    }
    if (!point_set_allocate(points, "the points")) {
        return false;
    }
    generate_points(points, options->distribution, options->centroids,
                    stream_for(options, SEED_POINTS));
    return true;
}

static bool prepare(const kmeans_options *options, const point_set *points, clustering *result)
{
    result->centroids = (point_set){options->centroids, points->dims, points->precision, NULL};
    if (!point_set_allocate(&result->centroids, "the centroids")) {
        return false;
    }
    if (options->labels) {
        result->labels = memory_array(points->count, 1, sizeof *result->labels, "the labels");
        if (!result->labels) {
            return false;
        }
    }
    if (options->side) {
        start_in_square(&result->centroids, options->side);
        return true;
    }
    return start_from_points(&result->centroids, points, options->start,
                             stream_for(options, SEED_START));
}

static bool run_kernel(const kmeans_options *options, point_set *points, clustering *result)
{
    if (options->kernel == KERNEL_TUNED) {
        return kmeans_tuned(points, options->iterations, options->path, result);
    }
    kmeans_kernel *plain = points->precision == PRECISION_F32 ? kmeans_plain_f32 : kmeans_plain_f64;
    return plain(points, options->iterations, result);
}

static bool cluster(const kmeans_options *options, point_set *points, clustering *result)
{
    if (!options->json) {
        printf("Executing k-means with %zu iterations with %zu points and %zu centroids...\n",
               options->iterations, points->count, options->centroids);
        fflush(stdout);
    }
    double began = omp_get_wtime();
    if (!run_kernel(options, points, result)) {
        return false;
    }
    double seconds = omp_get_wtime() - began;
    if (!isfinite(result->inertia)) {
        return message_fail("the squared distances overflow; scale the coordinates down%s",
                            points->precision == PRECISION_F32 ? " or use --precision f64" : "");
    }
    if (!results_write(options, result, points->count)) {
        return false;
    }
    if (options->json) {
        printf("{\"points\": %zu, \"dims\": %zu, \"centroids\": %zu, \"iterations\": %zu, "
               "\"inertia\": %.17g, \"seconds\": %.9f}\n",
               points->count, points->dims, options->centroids, options->iterations,
               result->inertia, seconds);
    } else {
        printf("Time Elapsed: %.6f s\nInertia: %.12g\n", seconds, result->inertia);
    }
    return true;
}

static bool run(const kmeans_options *options)
{
    point_set points = {0};
    clustering result = {0};
    bool ok = results_check(options) && obtain_points(options, &points) &&
              prepare(options, &points, &result) && cluster(options, &points, &result);
    free(result.labels);
    point_set_free(&result.centroids);
    point_set_free(&points);
    return ok;
}

int main(int argc, char **argv)
{
    kmeans_options options;
    if (!options_parse(&options, argc, argv)) {
        return EXIT_USAGE;
    }
    if (options.help) {
        options_print_help(stdout);
    } else if (!run(&options)) {
        return EXIT_FAILURE;
    }
    return message_flush_output() ? EXIT_SUCCESS : EXIT_FAILURE;
}
