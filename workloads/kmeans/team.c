#include "kmeans/team.h"

#include <omp.h>
#include <stdlib.h>

#include "common/memory.h"

enum { LEAST_SHARE = 64 };

bool team_create(team *crew, const point_set *points, size_t centroids)
{
    size_t threads = (size_t)omp_get_max_threads();
    size_t shares = (points->count + LEAST_SHARE - 1) / LEAST_SHARE;
    *crew = (team){
        .workers = shares < threads ? shares : threads,
        .stride = centroids * (points->dims + 1) + CACHE_LINE_BYTES / sizeof(double),
    };
    crew->sums = memory_array(crew->workers, crew->stride, sizeof(double), "the clusters' sums");
    if (!crew->sums) {
        return false;
    }
    crew->every_centroid = memory_array(centroids, 1, sizeof(uint32_t), "the list of centroids");
    for (size_t c = 0; crew->every_centroid && c < centroids; c++) {
        crew->every_centroid[c] = (uint32_t)c;
    }
    return crew->every_centroid != NULL;
}

void team_free(team *crew)
{
    free(crew->sums);
    free(crew->every_centroid);
}

void team_move_centroids(const team *crew, point_set *centroids)
{
    size_t dims = centroids->dims;
#pragma omp parallel for schedule(static)
    for (size_t c = 0; c < centroids->count; c++) {
        double members = 0;
        for (size_t worker = 0; worker < crew->workers; worker++) {
            members += team_sums(crew, worker)[c * (dims + 1) + dims];
        }
        for (size_t d = 0; members > 0 && d < dims; d++) {
            double sum = 0;
            for (size_t worker = 0; worker < crew->workers; worker++) {
                sum += team_sums(crew, worker)[c * (dims + 1) + d];
            }
            point_set_put(centroids, c, d, sum / members);
        }
    }
}
