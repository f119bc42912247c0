/* The aarch64 side of the headers in isa/. Each function has the contract of its neutral one. */
#ifndef LOOPSCOPE_ISA_AARCH64_AARCH64_H
#define LOOPSCOPE_ISA_AARCH64_AARCH64_H

#include "isa/arithmetic.h"
#include "isa/effect.h"
#include "isa/instruction.h"
#include "isa/operation.h"

bool aarch64_instruction(const uint8_t *code, size_t size, elf_address address,
                         instruction *decoded);
arithmetic aarch64_arithmetic(const uint8_t *code, size_t size);
effect aarch64_effect(const uint8_t *code, size_t size, elf_address address);
operation aarch64_operation(const operation_source *source);

#endif
