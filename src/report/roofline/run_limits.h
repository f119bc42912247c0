/* The limits and the caches of the CPU that a run used. */
#ifndef LOOPSCOPE_REPORT_ROOFLINE_RUN_LIMITS_H
#define LOOPSCOPE_REPORT_ROOFLINE_RUN_LIMITS_H

#include "analysis/roofline/bound.h"
#include "profile/group.h"

typedef struct {
    const char *absence; /* why there are no limits, with the remedy; NULL when there are */
    const char *source;  /* "experiment" or "cache", when there are */
    cpu_type type;
    bound_machine machine;
} run_limits;

/* Those in the experiment come before those in the cache, so that every reader gets the same. */
run_limits run_limits_find(const profile *loaded, const group *threads);

#endif
