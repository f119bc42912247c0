/* What the values of a function come from, which tells how far a branch on one can be trusted to
 * go the same way each time. */
#ifndef LOOPSCOPE_FLOW_INDUCTION_ORIGINS_H
#define LOOPSCOPE_FLOW_INDUCTION_ORIGINS_H

#include "flow/dominators.h"
#include "flow/induction/values.h"

/* The sets have a bit for each atom, by its number modulo 64. */
typedef struct {
    bool varies;       /* from one iteration of some loop to the next */
    bool is_data;      /* from a moving address, a floating-point number, or a call in a loop */
    uint64_t cyclic;   /* the set of masks and quotients of what varies */
    uint64_t external; /* that of other loads, results of calls, masks and quotients */
} value_origin;

/* A new array with an item for each atom. */
value_origin *origins_find(const function_values *values, const dominators *tree);

value_origin origins_of(const value_origin *origins, linear form);
void origin_include(value_origin *whole, value_origin part);

#endif
