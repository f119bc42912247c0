/* The steps of loop_body_study(), in their order, and the one that follows for a whole function. */
#ifndef LOOPSCOPE_ANALYSIS_BODY_PASSES_H
#define LOOPSCOPE_ANALYSIS_BODY_PASSES_H

#include "analysis/body/loop_body.h"

/* Fills `steps` as far as `loop_before`. */
void hot_path_find(loop_body *body);

/* Fills the rest of each step, `dependences` and `has_unit_counter`. */
void rehearsal_run(function_code *code, loop_body *body);

void streams_find(loop_body *body);
void chains_find(loop_body *body);
void mix_count(loop_body *body);
void unroll_find(loop_body *body);

/* `bodies` has an item for each loop of one function. */
void versions_assign(loop_body *bodies, size_t count);

#endif
