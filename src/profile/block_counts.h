/* The counts of an experiment's counting run, summed over all its files. */
#ifndef LOOPSCOPE_PROFILE_BLOCK_COUNTS_H
#define LOOPSCOPE_PROFILE_BLOCK_COUNTS_H

#include "profile/profile.h"
#include "store/count_file.h"

typedef struct {
    uint64_t token;
    text_list modules;
    index_map by_point;
    ARRAY(double) sums;
} block_counts;

/* NULL, or why the profile is not of the whole of a run, as a clause. Counts would be. */
const char *block_counts_obstacle(const profile *loaded);

/* Of those ranks, or of all processes for NULL. Fails unless there is one whole counting run that
 * fits the profile. Call block_counts_free() in either case. */
bool block_counts_read(const profile *loaded, const number_set *ranks, block_counts *counts,
                       error *err);
void block_counts_free(block_counts *counts);

/* The number of the module with this identity, or NO_INDEX. */
uint32_t block_counts_module(const block_counts *counts, const char *identity);

/* NAN for a point that was not counted. */
double block_counts_at(const block_counts *counts, count_point point);

#endif
