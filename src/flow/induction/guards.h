/* Whether a loop or a call runs in every iteration of the loop around it or, with none, in every
 * call of its function. */
#ifndef LOOPSCOPE_FLOW_INDUCTION_GUARDS_H
#define LOOPSCOPE_FLOW_INDUCTION_GUARDS_H

#include "flow/induction/origins.h"

/* By the branches that can skip it. Each is worse than the one before. */
typedef enum {
    GUARD_NONE,
    GUARD_FIXED,   /* they do not vary in the loop around it */
    GUARD_VERSION, /* they choose another loop in its place, by the addresses that it uses */
    GUARD_RANGE,   /* they compare counters */
} guard_grade;

typedef struct {
    guard_grade grade;
    /* They may go either way in any iteration of the loop at this depth in the function, where 1 is
     * the outermost; or 0. */
    uint8_t unsafe_depth;
    uint32_t arguments; /* as in value_origin */
    uint32_t deep_arguments;
    /* A flag is a word of memory that is no size, and other code may change it between any two
     * loads. These give where one is loaded, as origin_load_level(), and the arguments that are
     * flags if a caller has loaded them. */
    uint8_t flag_level;
    uint16_t flag_arguments;
} guard_facts;

typedef struct {
    const function_values *values;
    const value_origin *origins;
    const bool *returns; /* by block: whether the function can return from there */
    value_origin sizes;  /* of what ends the function's loops, or leads to their data */
} guard_inputs;

/* A new array for `returns`. */
bool *guards_find_returns(const cfg *graph);

/* For `sizes`, from the other inputs. */
value_origin guards_find_sizes(const guard_inputs *inputs);

/* `bound` is the origin of the loop's own test. */
guard_facts guards_of_loop(const guard_inputs *inputs, uint32_t loop, value_origin bound);

/* `callee` is the origin of its target, or NULL for a direct call. */
guard_facts guards_of_call(const guard_inputs *inputs, uint32_t block, const value_origin *callee);

/* In how many iterations of its loop a block runs. */
typedef enum {
    BLOCK_RUNS_ALWAYS,
    /* In nearly all or nearly none: its branches test what does not vary, or single out one value
     * of a counter. */
    BLOCK_RUNS_STEADILY,
    BLOCK_RUNS_AT_TIMES,
} block_frequency;

block_frequency guards_frequency(const guard_inputs *inputs, uint32_t block);

#endif
