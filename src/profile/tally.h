/* Sums a group's samples by function, by loop, or by whatever else a frame can be mapped to. */
#ifndef LOOPSCOPE_PROFILE_TALLY_H
#define LOOPSCOPE_PROFILE_TALLY_H

#include "profile/group.h"

/* The tally owns both arrays. */
typedef struct {
    size_t count;
    uint32_t *of_frame; /* the key of each frame, or NO_INDEX */
    uint32_t *parent;   /* the key that each key is nested in, or NO_INDEX; NULL if none nests */
    /* Where the CPU time with no samples goes, or NO_INDEX. */
    uint32_t unsampled;
    bool wants_totals;
    bool wants_counts; /* of events. Their frames have no callers */
} tally_keys;

/* With `of_frame` allocated, and nothing else chosen. */
tally_keys tally_keys_new(const profile *loaded, size_t count);

typedef struct {
    uint64_t count;
    uint64_t samples;
} sampled_count;

/* What instructions per cycle is made of, on one type of core. */
typedef struct {
    sampled_count cycles;
    sampled_count instructions;
} core_pace;

typedef struct {
    uint32_t key;
    uint64_t samples;
    double self_s;
    double kernel_s; /* the part of it in which the kernel worked for these instructions */
    uint64_t counts[EVENT_LIMIT];
    core_pace paces[CORE_TYPE_LIMIT];
    double nest_s;
    double total_s; /* 0 unless totals are wanted and the group has stacks */
    /* Self time over the group's working threads. */
    double min_s;
    double mean_s;
    double max_s;
    const grouped_thread *max_member; /* NULL when none of them has any */
} tally_row;

typedef ARRAY(tally_row) tally_rows;

typedef struct tally tally;

tally *tally_new(const profile *loaded, tally_keys keys);
void tally_free(tally *sums);

/* Hottest first, for qsort(). */
int tally_compare_rows(const void *left, const void *right);

/* The keys that have any time in the group, by decreasing self time. The cost depends on the group
 * alone, not on the profile. The caller frees the rows. */
tally_rows tally_group(tally *sums, const group *threads);

/* Self times alone, for one group. */
tally_rows tally_once(const profile *loaded, tally_keys keys, const group *threads);

#endif
