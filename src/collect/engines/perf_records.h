/* What we ask perf_event for, and how to read what it sends. See perf_event_open(2). */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PERF_RECORDS_H
#define LOOPSCOPE_COLLECT_ENGINES_PERF_RECORDS_H

#include "base/index_map.h"
#include "collect/engine.h"
#include "collect/engines/perf_ring.h"

/* The clock event with every feature that we can use, and as yet no size for the stack's copy. */
struct perf_event_attr perf_clock_attributes(const engine_options *options);

/* What all counted events have in common. */
struct perf_event_attr perf_counter_attributes(void);

/* Makes each record of a hardware event tell its thread's SVE length. The clock's cannot. */
void perf_ask_vector_length(struct perf_event_attr *counter);

/* Gives up the newest feature that an older kernel may lack. False when none is left. */
bool perf_drop_feature(struct perf_event_attr *attributes);

/* How much of the stack to copy with each sample into a ring of this size. */
uint32_t perf_copy_size(const engine_options *options, size_t ring_size);

/* The most that a sample of the clock takes in a ring. */
size_t perf_sample_size(const struct perf_event_attr *attributes, uint32_t copy_size);

/* An event's totals over all threads, past and present. */
typedef struct {
    uint64_t running_ns; /* on its CPU, and with a counter if it needs one */
    uint64_t lost;
    bool has_lost;
} perf_reading;

bool perf_read(int fd, perf_reading *reading);

uint64_t perf_record_time(const perf_ring *ring, uint64_t position);

typedef struct {
    const struct perf_event_attr *clock;
    const index_map *counter_by_id;
    unwind_frame frame; /* of the latest sample */
} perf_decoder;

/* Fills all but the time and the CPU. False for a record that is of no interest. */
bool perf_record_decode(perf_decoder *decoder, struct perf_event_header header, byte_reader body,
                        event *decoded);

#endif
