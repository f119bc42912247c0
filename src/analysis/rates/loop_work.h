/* How often a loop's own instructions ran, by the best source at hand, and what they did. Private
 * to rates. */
#ifndef LOOPSCOPE_ANALYSIS_RATES_LOOP_WORK_H
#define LOOPSCOPE_ANALYSIS_RATES_LOOP_WORK_H

#include "analysis/body/loop_body.h"
#include "analysis/rates/evidence.h"

typedef struct {
    rate_evidence count;
    /* Samples. */
    double own;
    double callees;
    double whole; /* with nested loops and callees */
    /* In those samples, where there is a method. */
    double iterations;
    double flops;
    double bytes;
    double doubtful_flops; /* behind branches that may have gone either way */
} loop_work;

/* A new array with an item for each loop of the function. */
loop_work *loop_work_find(const loop_body *bodies, const rate_evidence *evidence, double sample_ns,
                          no_return_cache *cache);

#endif
