/* What the code before a loop has left in its general registers. */
#ifndef LOOPSCOPE_ANALYSIS_BODY_INVARIANTS_H
#define LOOPSCOPE_ANALYSIS_BODY_INVARIANTS_H

#include "analysis/body/loop_body.h"

typedef struct {
    uint32_t known; /* a register_bit() for each that has its value below */
    uint64_t values[REGISTER_NONE];
    bool has_frame_pointer;
} invariants;

/* Looks only at the registers that the path computes with and never changes. */
invariants invariants_find(function_code *code, const loop_body *body);

/* `operands` are the values of base, index and factor, where the formula has them. */
static inline uint64_t formula_value(const formula *rule, const uint64_t operands[3])
{
    return (rule->base == REGISTER_NONE ? 0 : operands[0]) + rule->offset +
           (rule->index == REGISTER_NONE ? 0 : operands[1]) * rule->scale *
               (rule->factor == REGISTER_NONE ? 1 : operands[2]);
}

#endif
