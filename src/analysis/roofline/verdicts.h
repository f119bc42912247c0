/* Sets each reviewed loop's measured rate against its model and the machine's limits. */
#ifndef LOOPSCOPE_ANALYSIS_ROOFLINE_VERDICTS_H
#define LOOPSCOPE_ANALYSIS_ROOFLINE_VERDICTS_H

#include "analysis/review.h"

/* Fills the `bound` of every loop that has a rate, and cuts its model's gains down to what the
 * roofs and its trip count allow. */
void verdicts_give(review *batch);

/* How many of its iterations one of full-width vector code would do: 1 at least. */
uint32_t verdicts_widening(const loop_review *loop);

#endif
