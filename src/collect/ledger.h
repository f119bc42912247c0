/* What one thread has done since the last slice: its CPU time, its CPUs and its samples.
 * CPU time is summed from context switches, which are exact, and which a killed run has too. */
#ifndef LOOPSCOPE_COLLECT_LEDGER_H
#define LOOPSCOPE_COLLECT_LEDGER_H

#include "base/index_map.h"
#include "base/number_set.h"
#include "store/stream_writer.h"

typedef struct {
    ARRAY(frame_count) all;
    index_map by_frame;
} frame_sums;

/* One event on one type of core. */
typedef struct {
    frame_sums amounts;
    frame_sums samples;
} counter_sums;

/* All zeros is a thread that has not run yet. */
typedef struct {
    bool is_running;
    uint32_t cpu;
    bool is_preempted;
    bool has_run;
    bool is_polled;          /* its times come from readings alone */
    uint64_t since_ns;       /* since when it has been running or preempted, uncounted */
    uint64_t cpu_ns;         /* since the thread's start */
    uint64_t written_cpu_ns; /* the part of it that earlier slices hold */
    /* The rest is that of the slice at hand. */
    uint64_t preempted_ns;
    uint64_t migrations;
    number_set cpus;
    frame_sums samples;
    ARRAY(counter_sums) counters; /* CORE_TYPE_LIMIT for each event */
} ledger;

/* The thread is on `cpu` at this time, whether or not we saw it arrive. */
void ledger_running(ledger *thread, uint32_t cpu, uint64_t time_ns);
void ledger_stopped(ledger *thread, uint64_t time_ns, bool is_preempted);

/* The scheduler's figures for a thread whose switches we never see, and the CPU that it had last.
 */
void ledger_polled(ledger *thread, uint32_t cpu, uint64_t cpu_ns, uint64_t more_preempted_ns);

void ledger_add_sample(ledger *thread, uint32_t frame);
void ledger_add_count(ledger *thread, uint32_t counter, uint32_t core, uint32_t frame,
                      uint64_t amount);

/* Counts the time of a running or preempted thread up to `time_ns`. */
void ledger_advance(ledger *thread, uint64_t time_ns);

/* Holds the sum to the scheduler's own figure, which was read `lag_ns` after the last advance.
 * They part when records are lost, or when a hypervisor takes the CPU away. */
void ledger_correct(ledger *thread, uint64_t scheduler_ns, uint64_t lag_ns);

/* How many sums it holds for the slice at hand. */
size_t ledger_size(const ledger *thread);

bool ledger_has_news(const ledger *thread);

/* Adds the records of the slice, unless `stream` is NULL, and starts the next. */
void ledger_write(ledger *thread, uint64_t thread_number, stream_writer *stream);

void ledger_free(ledger *thread);

#endif
