/* What the user has asked to be measured. */
#ifndef LOOPSCOPE_COLLECT_SAMPLING_H
#define LOOPSCOPE_COLLECT_SAMPLING_H

#include "base/text.h"

typedef enum { STACKS_DWARF, STACKS_FP, STACKS_OFF, STACKS_MODE_COUNT } stacks_mode;

extern const char *const STACKS_MODE_NAMES[STACKS_MODE_COUNT];

typedef enum { ENGINE_AUTO, ENGINE_PERF, ENGINE_PTRACE, ENGINE_WISH_COUNT } engine_wish;

extern const char *const ENGINE_WISH_NAMES[ENGINE_WISH_COUNT];

typedef struct {
    engine_wish engine;
    double rate_hz;
    stacks_mode stacks;
    bool skips_counters; /* of loops */
    text_list events;    /* to count, beside the clock */
    uint64_t delay_ns;
    uint64_t duration_ns; /* 0 for the rest of the run */
} sampling;

/* Without stacks a sample has no registers. */
static inline bool sampling_reads_counters(const sampling *wanted)
{
    return !wanted->skips_counters && wanted->stacks != STACKS_OFF;
}

#endif
