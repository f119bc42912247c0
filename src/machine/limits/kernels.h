/* The loops that are timed. They are assembly, so that no build option changes them. Private to
 * limits. */
#ifndef LOOPSCOPE_MACHINE_LIMITS_KERNELS_H
#define LOOPSCOPE_MACHINE_LIMITS_KERNELS_H

#include "machine/cpu.h"
#include "machine/limits/machine_limits.h"

enum { CLOCK_KERNEL_CYCLES = 128, READ_STREAMS = 4, TRIAD_STREAMS = 3 };

/* `steps` is at least 1. */
typedef void step_kernel(uint64_t steps);

/* Walks its streams, which follow each other from `start`, `passes` times. A triad writes the
 * first. `start` and `length` are multiples of STREAM_GRAIN, so that no load seems to depend on a
 * recent store. */
typedef void stream_kernel(char *start, size_t length, uint64_t passes);
enum { STREAM_GRAIN = 4096 };

typedef struct {
    uint32_t bits;       /* 0 for scalar */
    uint32_t lane_flops; /* in each step */
    step_kernel *doubles;
    step_kernel *singles;
} flop_kernel;

typedef struct {
    step_kernel *clock; /* NULL on an instruction set that has no kernels */
    flop_kernel flops[WIDTH_LIMIT];
    size_t flop_count;
    stream_kernel *read; /* both at the full width */
    stream_kernel *triad;
} kernel_set;

/* `cpu` must be this machine's. */
kernel_set kernels_for(const cpu_kind *cpu);

#endif
