/* The threads of a profile, gathered at one of the four levels. */
#ifndef LOOPSCOPE_PROFILE_GROUP_H
#define LOOPSCOPE_PROFILE_GROUP_H

#include "profile/profile.h"

typedef enum { LEVEL_CLUSTER, LEVEL_NODE, LEVEL_PROCESS, LEVEL_THREAD, LEVEL_COUNT } group_level;

extern const char *const GROUP_LEVEL_NAMES[LEVEL_COUNT];

typedef struct {
    const profile_thread *thread;
    const profile_process *process;
    const profile_recorder *recorder;
    /* It counts in minima and means: no helper, and with 1% of the busiest one's CPU time. */
    bool is_working;
} grouped_thread;

typedef struct {
    group_level level;
    const grouped_thread *members; /* at least one */
    size_t member_count;
    size_t working_count;
    uint64_t samples;
    double cpu_s;
    double sampled_s;
    double base_s; /* what shares are shares of: the larger of the two above */
    double wall_s;
    double rate_hz;     /* the mean over its recorders */
    const char *engine; /* or "mixed" */
    bool has_stacks;
    bool samples_kernel;
    uint32_t events; /* a bit for each event that all its recorders counted */
    double from_s;
} group;

typedef struct {
    ARRAY(group) groups; /* nodes by name, ranks by number, then the other processes */
    ARRAY(grouped_thread) members;
} grouping;

/* `ranks` keeps only those ranks, unless it is NULL. That may leave no group. */
grouping grouping_make(const profile *loaded, group_level level, const number_set *ranks);
void grouping_free(grouping *made);

/* Samples by the state of their stacks. */
typedef struct {
    uint64_t by_truncation[TRUNCATION_COUNT]; /* the complete ones are under TRUNCATED_NOT */
    uint64_t inferred; /* those of the complete ones that needed a live read */
} stack_census;

stack_census group_count_stacks(const profile *loaded, const group *threads);

double grouped_thread_sampled_s(const grouped_thread *member);

#endif
