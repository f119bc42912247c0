/* Runs the call-frame instructions of a description (DWARF 5, section 6.4.2). */
#ifndef LOOPSCOPE_UNWIND_CFI_PROGRAM_H
#define LOOPSCOPE_UNWIND_CFI_PROGRAM_H

#include "unwind/cfi_entry.h"
#include "unwind/rule.h"

/* The rule at `address`. Its outcome is UNWIND_STEPPED, UNWIND_OUTERMOST or UNWIND_BAD_RULE. */
void cfi_program_run(isa_kind isa, const cfi_entry *entry, elf_address address, frame_rule *rule);

#endif
