/* Questions about a loop's body that the model, the advice and the report all ask. */
#ifndef LOOPSCOPE_ANALYSIS_TRAITS_H
#define LOOPSCOPE_ANALYSIS_TRAITS_H

#include "analysis/body/loop_body.h"

/* Each of these says whether a step is of some sort. */
typedef bool step_test(const loop_body *body, const body_step *step);

/* A conditional branch with both its ways inside the loop, other than a guard of a fallback. */
step_test step_is_inner_branch;
/* Those of them that depend on loaded data. */
step_test step_is_data_branch;
/* A way out of the loop, and one that depends on loaded data. */
step_test step_is_exit;
step_test step_is_data_exit;
step_test step_is_call;
/* To a scalar function of the maths library. */
step_test step_is_math_call;
/* To a function that is neither that, nor a vector form of it, nor a fallback. */
step_test step_is_other_call;
step_test step_is_atomic;
step_test step_is_scalable;

typedef struct {
    uint32_t count;
    double samples;           /* with those below calls */
    const body_step *leading; /* that with the most samples, or else the first; NULL for none */
} step_census;

step_census traits_census(const loop_body *body, step_test *test);

size_t traits_count_streams(const loop_body *body, stream_kind kind);

/* The first of its kind, or NULL. */
const chain *traits_find_chain(const loop_body *body, chain_kind kind);

/* Whether any path of the loop calls `sqrt` only so that errno is set. */
bool traits_guards_errno(const loop_body *body);

/* Whether an innermost loop keeps nothing in a register, not even its counter or a pointer. */
bool traits_looks_unoptimised(const loop_body *body);

/* The size of the numbers that the loop mainly computes with; 0 when unknown. */
uint32_t traits_element_bytes(const loop_body *body);

#endif
