/* What holds a loop back, from its measured time, its modelled time and the machine's limits. This
 * is arithmetic alone: docs/roofline.md gives the rules. */
#ifndef LOOPSCOPE_ANALYSIS_ROOFLINE_BOUND_H
#define LOOPSCOPE_ANALYSIS_ROOFLINE_BOUND_H

#include "machine/limits/machine_limits.h"

typedef enum {
    BOUND_UNKNOWN,
    BOUND_COMPUTE,
    BOUND_L1,
    BOUND_CHAIN,          /* the latency of its own results */
    BOUND_MEMORY_LATENCY, /* that of scattered loads */
    BOUND_CACHE,          /* the bandwidth of L2 or L3 */
    BOUND_MEMORY,
    BOUND_COUNT,
} bound_kind;

typedef struct {
    bool is_calibrated;
    machine_limits limits;             /* else all zeros */
    uint64_t cache_bytes[TIER_MEMORY]; /* of one cache of each tier; 0 when unknown */
    size_t nodes;                      /* of the run */
} bound_machine;

/* For one iteration of an innermost loop. A figure that is not known is 0. */
typedef struct {
    double ns;
    double trip_count;
    double threads;        /* that run it at once on a node; at least 1 */
    double core_cycles;    /* with all data in L1 */
    bool is_modelled;      /* else those cycles are only a floor */
    bound_kind core_limit; /* what sets them */
    double flops;
    bool is_single;
    double accessed_bytes;
    double fetched_bytes; /* the least that its streams move on by, in lines that they touch */
    bool stores;
    bool may_move_on;  /* a loop around it seems to give each entry other data */
    bool is_scattered; /* it mostly waits at loads that no prefetcher can foresee */
    bool is_erratic;   /* it may lose time that the model does not see, as to its branches */
} bound_evidence;

typedef struct {
    bound_kind kind;
    const char *note; /* a clause: why it is unknown, or what it assumes. Else NULL */
    bool has_level;
    tier level;             /* whose bandwidth is the limit */
    double cycles;          /* measured, for an iteration; the caller sets it */
    double footprint_bytes; /* what one entry of the loop walks through */
    double traffic;         /* in GB/s, of the fetched bytes */
    double roof;            /* likewise, what `level` offers */
    double headroom;        /* how many times faster it could be before it meets a roof */
    /* It is held up by data, so that quicker instructions are not known to gain anything. */
    bool waits_for_data;
    double gain_limit; /* on what quicker instructions can gain */
} loop_bound;

loop_bound bound_judge(const bound_evidence *loop, const bound_machine *machine);

/* The most that vectors of `lanes` elements gain on a scalar loop with this trip count, whose
 * leftover elements stay scalar. */
double bound_short_gain(double trip_count, double lanes);

#endif
