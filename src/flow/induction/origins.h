/* What the values of a function come from, which tells how far a branch on one can be trusted to
 * go the same way each time. */
#ifndef LOOPSCOPE_FLOW_INDUCTION_ORIGINS_H
#define LOOPSCOPE_FLOW_INDUCTION_ORIGINS_H

#include "flow/dominators.h"
#include "flow/induction/values.h"

/* Each member is a set, with a bit for each number modulo 64. */
typedef struct {
    /* Loops: those in which it varies, and those in which it follows data: loads from a moving
     * address, floating-point numbers and the results of calls. */
    uint64_t varying;
    uint64_t following;
    uint64_t loading; /* those that hold one of its loads */
    /* The variables and fields that it is loaded from, as value_atom numbers them. */
    uint64_t words;
    /* Atoms: the loads and other data that it is made of, and the masks and quotients. */
    uint64_t sources;
    uint64_t masks;
    /* Registers at the function's entry: all that it depends on, and those that reach it through a
     * load, a mask or a quotient. */
    uint64_t arguments;
    uint64_t deep_arguments;
} value_origin;

static inline uint64_t origin_bit(uint32_t number)
{
    return UINT64_C(1) << number % 64;
}

/* A new array with an item for each atom. */
value_origin *origins_find(const function_values *values, const dominators *tree);

value_origin origins_of(const value_origin *origins, linear form);
void origin_include(value_origin *whole, value_origin part);

/* How many loops lie around the innermost of `loops` that holds `inside`, itself included; or 0. */
uint8_t origin_depth(const loop_forest *forest, uint32_t inside, uint64_t loops);

/* 0 for a value that no load gave. Else 1, and one more for each loop around both `inside` and the
 * load. */
uint8_t origin_load_level(const loop_forest *forest, uint32_t inside, value_origin origin);

#endif
