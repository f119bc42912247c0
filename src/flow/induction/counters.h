/* The counters of a loop, and the test that ends it. */
#ifndef LOOPSCOPE_FLOW_INDUCTION_COUNTERS_H
#define LOOPSCOPE_FLOW_INDUCTION_COUNTERS_H

#include "flow/induction/origins.h"

/* A register or slot that every iteration moves by the same amount, up or down. */
typedef struct {
    uint32_t atom; /* its value at the loop's header */
    linear start;
    linear step;
} loop_counter;

typedef struct {
    ARRAY(loop_counter) counters;
    /* With a test, the loop goes on for as long as `test` has that relation to zero, and every way
     * out that returns is such a test. Otherwise the relation is RELATION_OTHER. */
    branch_relation goes_on;
    linear test;
    linear test_step;
    linear first_test;   /* in the first iteration */
    bool tests_first;    /* its last pass leaves before most of the work, so it is no iteration */
    bool may_break_off;  /* by a way that does not return, here or in a callee: throw, longjmp, exit
                          */
    value_origin origin; /* of what its ways out test */
} loop_counters;

/* `returns` says of each block whether the function can return from there. */
loop_counters loop_counters_find(const function_values *values, const value_origin *origins,
                                 const dominators *tree, const bool *returns, uint32_t loop);

#endif
