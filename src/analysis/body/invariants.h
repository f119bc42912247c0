/* What the code before a loop has left in its general registers, and spilled from them. */
#ifndef LOOPSCOPE_ANALYSIS_BODY_INVARIANTS_H
#define LOOPSCOPE_ANALYSIS_BODY_INVARIANTS_H

#include "analysis/body/loop_body.h"

enum { TRIALS = 2, MOST_SLOTS = 32 };

typedef struct {
    uint64_t offset; /* from the stack pointer */
    uint64_t values[TRIALS];
} slot_value;

/* What comes from outside is a different pseudo-random number in each trial. So a constant is the
 * same in both, and two pointers into one array keep their distance. */
typedef struct {
    uint32_t known; /* a register_bit() for each that has its values below */
    uint64_t values[REGISTER_NONE][TRIALS];
    slot_value slots[MOST_SLOTS];
    uint32_t slot_count;
    bool has_frame_pointer;
} invariants;

/* Looks only at the registers that the path computes with. */
invariants invariants_find(function_code *code, const loop_body *body);

/* A pseudo-random function of two numbers. */
uint64_t scramble(uint64_t a, uint64_t b);

/* `operands` are the values of base, index and factor, where the formula has them. */
static inline uint64_t formula_value(const formula *rule, const uint64_t operands[3])
{
    return (rule->base == REGISTER_NONE ? 0 : operands[0]) + rule->offset +
           (rule->index == REGISTER_NONE ? 0 : operands[1]) * rule->scale *
               (rule->factor == REGISTER_NONE ? 1 : operands[2]);
}

#endif
