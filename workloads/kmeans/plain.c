/* The loop that a scientist would write, left for the compiler. It is the subject of the profiling
 * tutorial and the reference for other kernels, so its square root and scalar loops stay. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <tgmath.h>

#include "common/memory.h"
#include "kmeans/kernel.h"
#include "kmeans/real.h"

/* For each thread and cluster, the sums of the members' coordinates and then their number. They
 * are doubles in both precisions: a float stops counting at 2^24. */
typedef struct {
    double *values;
    size_t stride; /* from one thread's sums to the next's */
} cluster_sums;

static inline real squared_distance(const real *a, const real *b, size_t dims)
{
    real sum = 0;
    for (size_t d = 0; d < dims; d++) {
        sum += (a[d] - b[d]) * (a[d] - b[d]);
    }
    return sum;
}

/* Not inlined, so that a profile shows one loop under this name and not a copy in each caller. */
__attribute__((noinline)) static size_t nearest_centroid(const real *point, const real *centroids,
                                                         size_t k, size_t dims)
{
    size_t nearest = 0;
    real shortest = INFINITY;
    for (size_t c = 0; c < k; c++) {
        real distance = sqrt(squared_distance(point, &centroids[c * dims], dims));
        if (distance < shortest) {
            shortest = distance;
            nearest = c;
        }
    }
    return nearest;
}

/* Called by every thread of a team. */
static void assign_points(const point_set *points, const point_set *centroids, cluster_sums sums)
{
    const real *coordinates = points->values;
    size_t dims = points->dims;
    double *own = &sums.values[(size_t)omp_get_thread_num() * sums.stride];
    memset(own, 0, sums.stride * sizeof *own);
#pragma omp for schedule(static)
    for (size_t i = 0; i < points->count; i++) {
        const real *point = &coordinates[i * dims];
        size_t nearest = nearest_centroid(point, centroids->values, centroids->count, dims);
        double *sum = &own[nearest * (dims + 1)];
        for (size_t d = 0; d < dims; d++) {
            sum[d] += point[d];
        }
        sum[dims] += 1;
    }
}

/* Adds in thread order, so that a run with the same number of threads repeats bit for bit. */
static double team_total(cluster_sums sums, size_t at)
{
    size_t threads = (size_t)omp_get_num_threads();
    double total = 0;
    for (size_t thread = 0; thread < threads; thread++) {
        total += sums.values[thread * sums.stride + at];
    }
    return total;
}

/* Called by every thread of a team. */
static void move_centroids(point_set *centroids, cluster_sums sums)
{
    real *coordinates = centroids->values;
    size_t dims = centroids->dims;
#pragma omp for schedule(static)
    for (size_t c = 0; c < centroids->count; c++) {
        double members = team_total(sums, c * (dims + 1) + dims);
        for (size_t d = 0; members > 0 && d < dims; d++) {
            coordinates[c * dims + d] = (real)(team_total(sums, c * (dims + 1) + d) / members);
        }
    }
}

static void label_points(const point_set *points, clustering *result)
{
    const real *coordinates = points->values;
    const real *centroids = result->centroids.values;
    size_t dims = points->dims;
    double inertia = 0;
#pragma omp parallel for schedule(static) reduction(+ : inertia)
    for (size_t i = 0; i < points->count; i++) {
        const real *point = &coordinates[i * dims];
        size_t nearest = nearest_centroid(point, centroids, result->centroids.count, dims);
        inertia += squared_distance(point, &centroids[nearest * dims], dims);
        if (result->labels) {
            result->labels[i] = (uint32_t)nearest;
        }
    }
    result->inertia = inertia;
}

bool REAL_NAME(kmeans_plain)(const point_set *points, size_t iterations, clustering *result)
{
    /* The gap keeps two threads from writing to one cache line. */
    size_t gap = CACHE_LINE_BYTES / sizeof(double);
    cluster_sums sums = {.stride = result->centroids.count * (points->dims + 1) + gap};
    sums.values = memory_array((size_t)omp_get_max_threads(), sums.stride, sizeof(double),
                               "the threads' cluster sums");
    if (!sums.values) {
        return false;
    }
    for (size_t iteration = 0; iteration < iterations; iteration++) {
#pragma omp parallel
        {
            assign_points(points, &result->centroids, sums);
            move_centroids(&result->centroids, sums);
        }
    }
    free(sums.values);
    label_points(points, result);
    return true;
}
