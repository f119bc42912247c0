#ifndef LOOPSCOPE_ANALYSIS_MODEL_RECURRENCE_H
#define LOOPSCOPE_ANALYSIS_MODEL_RECURRENCE_H

#include "analysis/model/body.h"

/* The cycles that an iteration would take on a core with endless units: the longest chain of
 * results from one iteration to the next. With `through_memory` a chain may also pass from a store
 * to a load at an address that does not change, which llvm-mca does not see. */
double recurrence_cycles(const core_model *core, const model_body *body, bool through_memory);

#endif
