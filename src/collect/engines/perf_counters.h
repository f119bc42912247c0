/* The events of `--event`. Their records go into the clock's rings. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PERF_COUNTERS_H
#define LOOPSCOPE_COLLECT_ENGINES_PERF_COUNTERS_H

#include "base/index_map.h"
#include "collect/engines/perf_setup.h"
#include "machine/core_types.h"

/* One event on one CPU. Its times are sums over the program's threads since the launch. */
typedef struct {
    int fd; /* -1 where this type of core has no such event */
    uint64_t counted_ns;
    uint64_t missed_ns;
} perf_meter;

typedef struct {
    event_code code;
    perf_meter *meters; /* one for each CPU of the setup */
} perf_counter;

/* All zeros is none. */
typedef struct {
    ARRAY(perf_counter) all;
    index_map counter_by_id;
    core_types types;
    ARRAY(uint64_t) read_at; /* for each CPU, the head of its ring at the last reading */
} perf_counters;

/* Opens the event on every CPU whose type has it, or on none. Counters are numbered in the order of
 * their adding. */
bool perf_counters_add(perf_counters *counters, const perf_setup *setup, const char *name,
                       error *err);
void perf_counters_close(perf_counters *counters, const perf_setup *setup);

/* The type of core under which a counter's events on this CPU are summed. */
uint32_t perf_counters_core(const perf_counters *counters, uint32_t counter, uint32_t cpu);

/* Hands over an EVENT_COVERAGE for each hardware event and type of core, since the last call. */
void perf_counters_read_coverage(perf_counters *counters, const perf_setup *setup,
                                 event_handler *handle, void *context);

#endif
