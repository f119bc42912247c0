/* Whether a loop or a call runs in every iteration of the loop around it or, with none, in every
 * call of its function. */
#ifndef LOOPSCOPE_FLOW_INDUCTION_GUARDS_H
#define LOOPSCOPE_FLOW_INDUCTION_GUARDS_H

#include "flow/induction/origins.h"

/* By the branches that can skip it. Each is worse than the one before. */
typedef enum {
    GUARD_NONE,
    GUARD_COUNTED,  /* they test counters and arguments, or whether the loop has work */
    GUARD_EXTERNAL, /* or what stays the same for as long as the function's arguments do */
    GUARD_DATA,
} guard_grade;

typedef struct {
    const function_values *values;
    const value_origin *origins;
    const bool *returns; /* by block: whether the function can return from there */
} guard_inputs;

/* A new array for `returns`. */
bool *guards_find_returns(const cfg *graph);

/* `bound` is the origin of the loop's own test. */
guard_grade guards_of_loop(const guard_inputs *inputs, uint32_t loop, value_origin bound);
guard_grade guards_of_block(const guard_inputs *inputs, uint32_t block);

/* Whether the block runs in nearly all iterations of its loop, or in nearly none: its branches test
 * what does not vary, or single out one value of a counter. */
bool guards_are_steady(const guard_inputs *inputs, uint32_t block);

#endif
