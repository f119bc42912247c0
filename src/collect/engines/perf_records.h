/* What we ask perf_event for, and how to read what it sends. See perf_event_open(2). */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PERF_RECORDS_H
#define LOOPSCOPE_COLLECT_ENGINES_PERF_RECORDS_H

#include "collect/engine.h"
#include "collect/engines/perf_ring.h"

/* The clock event with every feature that we can use. */
struct perf_event_attr perf_clock_attributes(const engine_options *options);

/* Gives up the newest feature that an older kernel may lack. False when none is left. */
bool perf_drop_feature(struct perf_event_attr *attributes);

size_t perf_sample_size(const struct perf_event_attr *attributes);

uint64_t perf_record_time(const perf_ring *ring, uint64_t position);

/* Fills all but the time and the CPU. False for a record that is of no interest. */
bool perf_record_decode(struct perf_event_header header, byte_reader body, event *decoded);

#endif
