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

/* By step, as a new array: the size of the elements that it loads or stores, or 0 if unknown. */
uint8_t *element_sizes_find(const loop_body *body);

/* At most this many of the bytes that these accesses move are used in one iteration. */
uint64_t consumption_of(const loop_body *body, const body_step *const *loads, size_t count,
                        uint32_t element_bytes);

/* The greatest; 0 is a multiple of every number. */
uint64_t common_divisor(uint64_t a, uint64_t b);

/* `bodies` has an item for each loop of one function. */
void versions_assign(loop_body *bodies, size_t count);

#endif
