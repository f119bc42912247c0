/* The events of `--event`. Their records go into the clock's rings. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PERF_COUNTERS_H
#define LOOPSCOPE_COLLECT_ENGINES_PERF_COUNTERS_H

#include "base/index_map.h"
#include "collect/engines/perf_setup.h"

/* All zeros is none. */
typedef struct {
    ARRAY(int) fds;
    index_map counter_by_id;
    uint32_t count;
} perf_counters;

/* Opens the event on every CPU, or on none. Counters are numbered in the order of their adding. */
bool perf_counters_add(perf_counters *counters, const perf_setup *setup, const char *name,
                       error *err);
void perf_counters_close(perf_counters *counters);

#endif
