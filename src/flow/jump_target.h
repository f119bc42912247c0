/* How an indirect jump computes its target. */
#ifndef LOOPSCOPE_FLOW_JUMP_TARGET_H
#define LOOPSCOPE_FLOW_JUMP_TARGET_H

#include "flow/tracer.h"

/* The target is `base + scale * x`. With an `entry_size`, x is the entry at
 * `table + stride * index`; without, it is the index itself. A `scale` of 0 is a fixed target. */
typedef struct {
    uint64_t base;
    uint64_t scale;
    elf_address table;
    uint64_t stride;
    uint8_t entry_size;
    bool is_signed;
    trace_point index;
} jump_formula;

typedef ARRAY(jump_formula) jump_formulas;

/* Appends a formula for each way to the jump that has one, and says whether all had.
 * Where a register can hold several addresses, as after a false edge, `choice` picks among them,
 * nearest first. */
bool jump_target_formulas(tracer *state, uint32_t jump, unsigned choice, jump_formulas *found);

/* Whether a constant that instruction `index` names is an address rather than a plain number. */
bool jump_target_is_address(const listing *code, uint32_t index, uint64_t constant);

#endif
