/* A vector reduction ends by folding its partial sums into one. That arithmetic is the compiler's
 * own, and after a short loop there can be as much of it as of the source's. Private to rates. */
#ifndef LOOPSCOPE_ANALYSIS_RATES_LANE_FOLDS_H
#define LOOPSCOPE_ANALYSIS_RATES_LANE_FOLDS_H

#include "analysis/body/loop_body.h"

/* The FLOPs of such folds in one run of a block. Only a loop that holds others has any. */
double lane_folds_count(const loop_body *body, cfg_block span);

#endif
