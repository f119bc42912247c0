/* The workers of the tuned kernel, and their sums for each cluster. A worker is a fixed share of
 * the points, so a run with the same number of threads repeats bit for bit. */
#ifndef WORKLOADS_KMEANS_TEAM_H
#define WORKLOADS_KMEANS_TEAM_H

#include <stdint.h>

#include "kmeans/point_set.h"

typedef struct {
    size_t workers;
    size_t stride; /* from one worker's sums to the next's */
    double *sums;
    uint32_t *every_centroid; /* 0, 1, 2, ... */
} team;

/* One worker for each thread, or fewer for few points. Returns false after a message. Call
 * team_free() in either case. */
bool team_create(team *crew, const point_set *points, size_t centroids);
void team_free(team *crew);

/* For each cluster, the sums of the members' coordinates and then their number. Uninitialised. */
static inline double *team_sums(const team *crew, size_t worker)
{
    return &crew->sums[worker * crew->stride];
}

/* Moves each centroid that has members to their mean. */
void team_move_centroids(const team *crew, point_set *centroids);

#endif
