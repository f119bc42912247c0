/* The x86-64 side of the headers in isa/. Each function has the contract of its neutral one. */
#ifndef LOOPSCOPE_ISA_X86_64_X86_64_H
#define LOOPSCOPE_ISA_X86_64_X86_64_H

#include "isa/arithmetic.h"
#include "isa/effect.h"
#include "isa/operation.h"

bool x86_64_instruction(const uint8_t *code, size_t size, elf_address address,
                        instruction *decoded);
arithmetic x86_64_arithmetic(const uint8_t *code, size_t size);
effect x86_64_effect(const uint8_t *code, size_t size, elf_address address);
operation x86_64_operation(const operation_source *source);
char *x86_64_text(const operation_source *source);

#endif
