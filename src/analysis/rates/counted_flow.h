/* Completes the counts of a function's blocks by the rule that what enters a block leaves it, and
 * finds those of its edges and loops. Throughout, a count that is not known is NAN. */
#ifndef LOOPSCOPE_ANALYSIS_RATES_COUNTED_FLOW_H
#define LOOPSCOPE_ANALYSIS_RATES_COUNTED_FLOW_H

#include "analysis/body/function_code.h"

/* By block: its executions, and how often the conditional branch at its end was not taken. */
typedef struct {
    double executions;
    double falls_through;
} block_count;

/* Fills the counts of `code->times` and `code->counted_loops`. */
void counted_flow_apply(function_code *code, const block_count *blocks);

#endif
