/* The kinds of study. Each returns when its runs are made, or when the runner has stopped. */
#ifndef LOOPSCOPE_STUDY_CONDUCT_H
#define LOOPSCOPE_STUDY_CONDUCT_H

#include "study/runner.h"

/* Every variant at every count of ranks and threads, in rounds: `record --repeat` and `scale`. */
void conduct_sweep(runner *self);
size_t conduct_count_sweep(const study_plan *plan);

void conduct_tuning(runner *self);
/* Whether the compilers exist and the expressions are sound. */
bool conduct_check_tuning(const study_plan *plan, error *err);

#endif
