/* What the counters in a run's samples say of one loop, over all its callers and threads. */
#ifndef LOOPSCOPE_ANALYSIS_RATES_EVIDENCE_H
#define LOOPSCOPE_ANALYSIS_RATES_EVIDENCE_H

/* Why a loop has no rate, or no FLOPs. */
typedef enum {
    OBSTACLE_NO_RUN,
    OBSTACLE_NOT_RECORDED,
    OBSTACLE_TIME_FILTER,
    OBSTACLE_FEW_SAMPLES,
    OBSTACLE_NOT_WATCHED,
    OBSTACLE_NO_COUNTER,
    OBSTACLE_NO_OUTER_COUNT,
    OBSTACLE_CONDITIONAL,
    OBSTACLE_IRREGULAR,
    OBSTACLE_RECURSIVE,
    OBSTACLE_SHORT,
    OBSTACLE_BRANCHES,
    OBSTACLE_CALLS,
    OBSTACLE_NESTED,
    OBSTACLE_UNDECODED,
    OBSTACLE_COUNT,
} rate_obstacle;

/* All zeros is a loop that was not run. Errors are as in loop_rate. */
typedef struct {
    const char *method; /* or NULL, for the reason in `obstacle` */
    rate_obstacle obstacle;
    double ns_per_iteration; /* with nested loops and callees */
    double error;
    double trip_count; /* it may be known without a method */
    double trip_error;
} rate_evidence;

#endif
