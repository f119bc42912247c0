/* The two halves of x86_64_operation(). */
#ifndef LOOPSCOPE_ISA_X86_64_OPERATION_H
#define LOOPSCOPE_ISA_X86_64_OPERATION_H

#include "isa/operation.h"
#include "isa/x86_64/decoder.h"

typedef struct {
    ZydisDecodedInstruction raw;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    /* The visible operands, destination first, without an AVX-512 write mask. */
    const ZydisDecodedOperand *shown[ZYDIS_MAX_OPERAND_COUNT];
    size_t shown_count;
    const char *name; /* the mnemonic, less the `v` of AVX */
    elf_address next;
} x86_64_parts;

/* Fills the fields from `kind` to `changes_precision`. */
void x86_64_describe_work(const x86_64_parts *parts, const operation_source *source,
                          operation *result);

/* Fills the rest, from those. */
void x86_64_describe_flow(const x86_64_parts *parts, operation *result);

#endif
