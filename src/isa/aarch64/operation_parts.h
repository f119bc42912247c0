/* The parts of aarch64_operation(). Each fills in an operation that starts as unknown. */
#ifndef LOOPSCOPE_ISA_AARCH64_OPERATION_PARTS_H
#define LOOPSCOPE_ISA_AARCH64_OPERATION_PARTS_H

#include "isa/aarch64/statement.h"

/* A load, a store or an atomic update. `literal` is the address that a PC-relative load names. */
void aarch64_describe_transfer(const statement *line, elf_address literal, operation *work);

/* An instruction that works on registers alone. */
void aarch64_describe_computation(const statement *line, const operation_source *source,
                                  operation *work);

/* The result of such an instruction. Its destination is REGISTER_NONE if it has no formula.
 * `reference` is the address that `adr` or `adrp` names. */
formula aarch64_formula(const statement *line, elf_address reference);

bit_rule aarch64_bit_rule(const statement *line);

/* What `lsl #3`, `sxtw #2` or no modifier multiplies by; 0 for a shift to the right. */
uint64_t aarch64_modifier_scale(const argument *modifier);

static inline void operation_add_formula(operation *work, formula result)
{
    if (result.destination != REGISTER_NONE && work->formula_count < MOST_FORMULAS) {
        work->formulas[work->formula_count++] = result;
    }
}

#endif
