/* One neutral record for an instruction of any supported instruction set. */
#ifndef LOOPSCOPE_ISA_INSTRUCTION_H
#define LOOPSCOPE_ISA_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/address.h"

typedef enum { ISA_OTHER, ISA_X86_64, ISA_AARCH64 } isa_kind;

/* Where control goes after an instruction. */
typedef enum {
    CONTROL_NEXT,
    CONTROL_JUMP,          /* to `target` */
    CONTROL_BRANCH,        /* to `target` or to the next instruction */
    CONTROL_JUMP_INDIRECT, /* through a register or memory */
    CONTROL_CALL,          /* to `target` */
    CONTROL_CALL_INDIRECT,
    CONTROL_RETURN,
    CONTROL_TRAP, /* nowhere: ud2, hlt, int3, brk, udf */
} control_kind;

typedef struct {
    elf_address address;
    elf_address target;
    /* The address that a PC-relative or absolute operand names, or 0: the GOT slot of
     * `jmp *slot(%rip)`, the result of `lea table(%rip)`, `adr` or `adrp`. */
    elf_address reference;
    bool names_page; /* `adrp`: the reference, which may be 0, still lacks its low 12 bits */
    uint8_t length;
    control_kind control;
    bool is_padding; /* a no-op of the kinds that fill the space between functions */
} instruction;

/* Decodes the instruction at the start of `code`, which lies at `address`.
 * Returns false when the bytes are no instruction that we know. */
bool instruction_decode(isa_kind isa, const uint8_t *code, size_t size, elf_address address,
                        instruction *decoded);

/* The distance between the addresses at which an instruction can start. */
static inline size_t instruction_alignment(isa_kind isa)
{
    return isa == ISA_AARCH64 ? 4 : 1;
}

static inline elf_address instruction_end(const instruction *item)
{
    return item->address + item->length;
}

static inline bool instruction_is_call(const instruction *item)
{
    return item->control == CONTROL_CALL || item->control == CONTROL_CALL_INDIRECT;
}

/* Whether the next instruction can follow, taking every call to return. */
static inline bool instruction_runs_on(const instruction *item)
{
    return item->control == CONTROL_NEXT || item->control == CONTROL_BRANCH ||
           instruction_is_call(item);
}

#endif
