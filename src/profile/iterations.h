/* Turns what a thread's loop counters showed into counts of iterations. docs/rates.md gives the
 * methods and their reasons. */
#ifndef LOOPSCOPE_PROFILE_ITERATIONS_H
#define LOOPSCOPE_PROFILE_ITERATIONS_H

#include "store/record.h"

typedef enum {
    COUNTED_BY_COUNTER, /* its own, from sample to sample */
    COUNTED_BY_NEST,    /* the iterations of the loop around it, times its trip count */
    /* The reasons for no count. */
    UNCOUNTED_FEW_SAMPLES,
    UNCOUNTED_NO_COUNTER,
    UNCOUNTED_NO_OUTER_COUNT,
    UNCOUNTED_CONDITIONAL,
    UNCOUNTED_IRREGULAR,
    UNCOUNTED_RECURSIVE,
    COUNT_OUTCOME_COUNT,
} count_outcome;

/* One loop under one chain of loops and calls. Errors are shares, and half the width of an
 * interval.
 */
typedef struct {
    uint32_t module;
    count_outcome outcome;
    elf_address header;
    float samples; /* with nested loops and callees */
    float iterations;
    float error;    /* which more such chains would not lessen */
    float variance; /* of `samples`, which they would */
    float trips;    /* 0 when unknown */
    float trip_error;
} loop_count;

static inline bool loop_count_is_known(const loop_count *loop)
{
    return loop->outcome <= COUNTED_BY_NEST;
}

/* Fills an item for each loop of the record, all but its module. False if a parent does not exist.
 */
bool iterations_estimate(const nests_record *nests, double period_s, loop_count *counts);

#endif
