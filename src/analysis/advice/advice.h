/* What to change in a loop. A new piece of advice is one function and one entry in advice.c. */
#ifndef LOOPSCOPE_ANALYSIS_ADVICE_ADVICE_H
#define LOOPSCOPE_ANALYSIS_ADVICE_ADVICE_H

#include "analysis/review.h"

/* Fills `loop->advice`, from its body, CPU and model. */
void advice_give(loop_review *loop);
void advice_list_free(advice_list *list);

/* The loop's own samples with those below its calls, which is what a stake is a share of. */
double advice_base_samples(const loop_body *body);

#endif
