/* Traces a program and all that it starts: gives each thread a slab, installs replicas where their
 * modules get mapped, and sums the counts by rank. The program does not depend on it. */
#ifndef LOOPSCOPE_COUNT_FOLLOWER_H
#define LOOPSCOPE_COUNT_FOLLOWER_H

#include <sys/types.h>

#include "count/plan.h"

typedef struct follower follower;

typedef struct {
    replica_set installed; /* in any process */
    int64_t most_ranks;    /* of the jobs that its processes belonged to, or UNKNOWN */
    error fault;           /* the first reason why something ran uncounted */
    error released;        /* the first program that had to run untraced, and why */
} follower_findings;

/* `program` has yet to call exec. The counts go to `sums`, which has the plan's points. All signals
 * must be blocked. Returns NULL and fills `err` on failure. */
follower *follower_start(const count_plan *plan, pid_t program, count_file *sums, error *err);

/* Returns once `fd` is readable, and frees the follower. Threads that are left stay traced until
 * we exit. */
follower_findings follower_follow(follower *self, int fd);

#endif
