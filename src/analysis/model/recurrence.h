#ifndef LOOPSCOPE_ANALYSIS_MODEL_RECURRENCE_H
#define LOOPSCOPE_ANALYSIS_MODEL_RECURRENCE_H

#include "analysis/model/body.h"

typedef enum {
    /* llvm-mca holds back the load in `addsd (%rax), %xmm0` until the instruction that makes %xmm0
     * has started, which no CPU does. Forced copies take a cycle. */
    RECURRENCE_AS_SIMULATED,
    RECURRENCE_IN_REGISTERS,
    /* Also from a store to a load at an address that does not change, which llvm-mca ignores. */
    RECURRENCE_THROUGH_MEMORY,
} recurrence_rule;

/* The cycles that an iteration would take on a core with endless units: the longest chain of
 * results from one iteration to the next. */
double recurrence_cycles(const core_model *core, const model_body *body, recurrence_rule rule);

#endif
