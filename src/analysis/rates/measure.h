/* Works out the rates of a function's loops from their counts of iterations. */
#ifndef LOOPSCOPE_ANALYSIS_RATES_MEASURE_H
#define LOOPSCOPE_ANALYSIS_RATES_MEASURE_H

#include "analysis/body/loop_body.h"
#include "analysis/rates/evidence.h"
#include "analysis/rates/loop_rate.h"

/* A new array. `bodies` and `evidence` have an item for each loop too. */
loop_rate *rates_measure(const loop_body *bodies, const rate_evidence *evidence, double sample_ns,
                         no_return_cache *cache);

#endif
