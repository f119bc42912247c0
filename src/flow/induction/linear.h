/* Sums of a constant and a few multiples of unknown numbers, called atoms, modulo 2^64. */
#ifndef LOOPSCOPE_FLOW_INDUCTION_LINEAR_H
#define LOOPSCOPE_FLOW_INDUCTION_LINEAR_H

#include <stdbool.h>

#include "base/array.h"
#include "base/index_map.h"

enum { LINEAR_TERMS = 5 };

/* All zeros is 0. Atoms are in increasing order, and no factor is 0. */
typedef struct {
    uint64_t constant;
    uint64_t factors[LINEAR_TERMS];
    uint32_t atoms[LINEAR_TERMS];
    uint16_t count;
    bool is_lost; /* it needed more terms, and so does every sum with it */
} linear;

static inline linear linear_constant(uint64_t value)
{
    return (linear){.constant = value};
}

static inline linear linear_atom(uint32_t atom)
{
    return (linear){.factors = {1}, .atoms = {atom}, .count = 1};
}

/* sum + factor * addend */
linear linear_add(linear sum, uint64_t factor, linear addend);

static inline linear linear_subtract(linear left, linear right)
{
    return linear_add(left, UINT64_MAX, right);
}

/* 0 for an atom that it lacks. */
uint64_t linear_factor(const linear *form, uint32_t atom);

/* Gives equal sums one number. All zeros is empty. */
typedef struct {
    ARRAY(linear) forms;
    index_map by_hash;
} linear_table;

uint32_t linear_table_intern(linear_table *table, linear form);
void linear_table_free(linear_table *table);

#endif
