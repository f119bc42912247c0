/* Keeps one thread's samples in proportion to its CPU time. We look at threads by the wall clock,
 * and cannot see whether one that is ready has a CPU. So a look counts if the thread has earned a
 * sample by its CPU time; or, for one that works in bursts, if it turns out to have had a CPU. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_PACE_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_PACE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t period_ns;
    int64_t covered_ns;      /* the CPU time that its looks so far stand for */
    uint64_t ready_since_ns; /* its last stop, or when it was last seen asleep */
    bool has_slept;          /* since its last stop */
} pace;

typedef struct {
    uint32_t samples; /* more than one if we came late */
    uint64_t lost;    /* if we came much too late */
} pace_share;

/* `phase` is drawn from [0, 1), so that short threads get their share on average. */
pace pace_start(uint64_t period_ns, double phase, uint64_t now_ns);

void pace_rest(pace *self, uint64_t now_ns);

/* This much more of its CPU time earns no samples. */
void pace_excuse(pace *self, uint64_t cpu_ns);

/* What a stop stands for, now that the thread has used `cpu_ns` in all. */
pace_share pace_take(pace *self, uint64_t cpu_ns, uint64_t now_ns, bool had_cpu);

#endif
