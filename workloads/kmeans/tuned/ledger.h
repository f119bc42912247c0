/* One worker's cluster sums, kept up to date as points change cluster.
 *
 * Subtraction alone would go wrong: an outlier that leaves takes with it the digits of everything
 * added meanwhile. So a cluster is counted afresh once more has left it than remains. */
#ifndef WORKLOADS_KMEANS_TUNED_LEDGER_H
#define WORKLOADS_KMEANS_TUNED_LEDGER_H

#include <stddef.h>

#include "kmeans/tuned/lanes.h"

typedef struct {
    size_t dims;
    double *sums;   /* as team_sums() lays them out */
    double *credit; /* for each cluster and dimension, the magnitude that remains less what left */
} ledger;

static inline void ledger_clear(const ledger *book, size_t cluster)
{
    memset(&book->sums[cluster * (book->dims + 1)], 0, (book->dims + 1) * sizeof(double));
    memset(&book->credit[cluster * book->dims], 0, book->dims * sizeof(double));
}

ALWAYS_INLINE void ledger_post(const ledger *book, size_t cluster, const real *point, bool joins)
{
    size_t dims = book->dims;
    double *sum = &book->sums[cluster * (dims + 1)];
    double *credit = &book->credit[cluster * dims];
#pragma omp simd
    for (size_t d = 0; d < dims; d++) {
        double value = point[d];
        sum[d] += joins ? value : -value;
        credit[d] += joins ? fabs(value) : -2 * fabs(value);
    }
    sum[dims] += joins ? 1 : -1;
}

static inline bool ledger_is_stale(const ledger *book, size_t cluster)
{
    bool is_sound = true;
    for (size_t d = 0; d < book->dims; d++) {
        is_sound &= book->credit[cluster * book->dims + d] >= 0;
    }
    return !is_sound;
}

#endif
