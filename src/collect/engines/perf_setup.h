/* Opens the events and rings of every online CPU, within an ordinary user's limits. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PERF_SETUP_H
#define LOOPSCOPE_COLLECT_ENGINES_PERF_SETUP_H

#include "collect/engines/perf_records.h"

typedef struct {
    uint32_t number;
    int fd;
    perf_ring ring;
    size_t sample_size; /* at the most */
} perf_cpu;

typedef struct {
    pid_t program;
    ARRAY(perf_cpu) cpus;
    struct perf_event_attr attributes; /* as the kernel accepted them */
} perf_setup;

/* Call perf_setup_close() after a failure too. */
bool perf_setup_open(perf_setup *setup, const engine_options *options, error *err);
void perf_setup_close(perf_setup *setup);

/* The locked memory that a recorder at the default rate takes where it can. */
uint64_t perf_setup_wanted_bytes(size_t online_cpus, size_t allowed_cpus);

/* perf_event_open(), which drops from `attributes` what the kernel lacks or forbids. `leader` is
 * the event whose group it joins, or -1. */
int perf_setup_open_event(struct perf_event_attr *attributes, pid_t pid, uint32_t cpu, int leader);

#endif
