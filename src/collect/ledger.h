/* What one thread has done since the last slice: its CPU time, its CPUs and its samples.
 * CPU time is summed from context switches, which are exact, and which a killed run has too. */
#ifndef LOOPSCOPE_COLLECT_LEDGER_H
#define LOOPSCOPE_COLLECT_LEDGER_H

#include "base/index_map.h"
#include "base/number_set.h"
#include "store/stream_writer.h"

/* All zeros is a thread that has not run yet. */
typedef struct {
    bool is_running;
    uint32_t cpu;
    uint64_t running_since_ns;
    uint64_t cpu_ns;         /* since the thread's start */
    uint64_t written_cpu_ns; /* the part of it that earlier slices hold */
    uint64_t migrations;
    number_set used_cpus;
    number_set new_cpus;
    ARRAY(frame_count) samples;
    index_map sample_by_frame;
} ledger;

/* The thread is on `cpu` at this time, whether or not we saw it arrive. */
void ledger_running(ledger *thread, uint32_t cpu, uint64_t time_ns);
void ledger_stopped(ledger *thread, uint64_t time_ns);
void ledger_add_sample(ledger *thread, uint32_t frame);

/* Counts the time of a running thread up to `time_ns`. */
void ledger_advance(ledger *thread, uint64_t time_ns);

/* Holds the sum to the scheduler's own figure, which was read `lag_ns` after the last advance.
 * They part when records are lost, or when a hypervisor takes the CPU away. */
void ledger_correct(ledger *thread, uint64_t scheduler_ns, uint64_t lag_ns);

bool ledger_has_news(const ledger *thread);

/* Adds a usage record, and starts the next slice. */
void ledger_write(ledger *thread, uint64_t thread_number, stream_writer *stream);

void ledger_free(ledger *thread);

#endif
