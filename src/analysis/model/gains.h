/* Models each loop as it is, without its scalar integer work, and at the CPU's full width. */
#ifndef LOOPSCOPE_ANALYSIS_MODEL_GAINS_H
#define LOOPSCOPE_ANALYSIS_MODEL_GAINS_H

#include "analysis/review.h"

/* Fills the `model` of every loop, and the batch's `model_fault`. */
void gains_estimate(review *batch);

#endif
