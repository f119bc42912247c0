/* Chooses the functions of an experiment that a counting run counts, and makes their replicas.
 * Every rank makes the same plan. */
#ifndef LOOPSCOPE_COUNT_PLAN_H
#define LOOPSCOPE_COUNT_PLAN_H

#include "count/replica.h"
#include "profile/profile.h"

/* A bit for each replica of a plan. */
typedef uint64_t replica_set;

/* It borrows from the profile. All zeros is empty. */
typedef struct {
    ARRAY(replica) replicas; /* at most COUNTED_MODULE_LIMIT */
    count_points points;
    size_t function_count;
    text_list omissions; /* a sentence for each function that cannot be counted */
} count_plan;

/* For the loops with these ids or, with none, for the `top` leading ones. Fails if nothing is left
 * to count. Call count_plan_free() in either case. */
bool count_plan_make(const profile *loaded, const text_list *ids, size_t top, count_plan *plan,
                     error *err);
void count_plan_free(count_plan *plan);

/* The replicas in whose modules this recorder has samples. */
replica_set count_plan_sampled_by(const count_plan *plan, const profile *loaded, size_t recorder);

#endif
