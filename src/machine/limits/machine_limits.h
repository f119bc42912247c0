/* How fast one type of CPU was measured to be. A figure that is not known is 0. */
#ifndef LOOPSCOPE_MACHINE_LIMITS_MACHINE_LIMITS_H
#define LOOPSCOPE_MACHINE_LIMITS_MACHINE_LIMITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where data can be, from the core outwards. */
typedef enum { TIER_L1, TIER_L2, TIER_L3, TIER_MEMORY, TIER_COUNT } tier;

extern const char *const TIER_NAMES[TIER_COUNT];

/* Scalar, and at most three vector widths. */
enum { WIDTH_LIMIT = 4 };

typedef struct {
    uint32_t bits; /* 0 for scalar */
    double double_gflops;
    double single_gflops;
} flop_peak;

/* In 10^9 bytes a second, counted as the instructions access them. */
typedef struct {
    double read;
    double triad;
} bandwidth;

typedef struct {
    uint64_t bytes;        /* of one cache, as the kernel states it */
    uint64_t tested_bytes; /* of the data that was walked */
    bandwidth speed;       /* of one core */
} tier_limit;

typedef struct {
    uint64_t measured_unix_s;
    bool is_disturbed; /* other work took a notable part of the CPU meanwhile */
    double clock_ghz;
    flop_peak peaks[WIDTH_LIMIT]; /* of one core, the narrowest first */
    size_t peak_count;            /* at least 1 */
    tier_limit tiers[TIER_COUNT];
    uint32_t cpus; /* that ran together for `all_cpus` */
    bandwidth all_cpus;
} machine_limits;

/* Limits hold only for a CPU that is equal in both. */
typedef struct {
    const char *identity;
    const char *model;
} cpu_type;

/* What each of `threads` on one node can get from a tier at once. */
bandwidth machine_limits_bandwidth(const machine_limits *limits, tier level, double threads);

/* The peak at the widest measured width up to `bits`. */
double machine_limits_gflops(const machine_limits *limits, uint32_t bits, bool is_single);

#endif
