/* The benchmark: one step of the force kernel for each of 400, 420, ... particles. */
#ifndef WORKLOADS_HACCMK_SWEEP_H
#define WORKLOADS_HACCMK_SWEEP_H

#include "haccmk/force.h"
#include "haccmk/ranks.h"

enum { FIRST_STEP_SIZE = 400 };

typedef struct {
    size_t count;     /* of the particles whose force a step computes */
    size_t particles; /* every step has fewer; above FIRST_STEP_SIZE */
    force_kernel kernel;
} sweep_plan;

typedef struct {
    double checksum; /* the sum of the velocities' components, over all ranks */
    double seconds;  /* that the slowest rank spent in the kernel */
} sweep_result;

/* Every rank must call it. Fails on all, after a message from each that lacks the memory. */
bool sweep_run(const sweep_plan *plan, const ranks *team, sweep_result *result);

#endif
