/* The records of .eh_frame and .debug_frame: common entries (CIEs) and descriptions (FDEs). */
#ifndef LOOPSCOPE_UNWIND_CFI_ENTRY_H
#define LOOPSCOPE_UNWIND_CFI_ENTRY_H

#include "base/address.h"
#include "base/bytes.h"

typedef struct {
    byte_reader bytes;
    elf_address address;
    bool is_debug_frame;
} cfi_section;

/* A description, with what its common entry says. */
typedef struct {
    cfi_section section;
    elf_range range;
    byte_reader initial_program;
    byte_reader program;
    uint64_t code_alignment;
    uint64_t data_alignment; /* negative as a rule, modulo 2^64 */
    uint64_t return_column;
    uint8_t address_encoding;
    bool is_signal_frame;
} cfi_entry;

/* False for a common entry, and for damage. */
bool cfi_entry_read(const cfi_section *section, uint64_t offset, cfi_entry *entry);

/* Moves `offset` to the next record. False when there is no record at `offset`. */
bool cfi_entry_skip(const cfi_section *section, uint64_t *offset);

/* A pointer in a DW_EH_PE_* encoding, from a reader of the section's bytes. */
elf_address cfi_read_address(const cfi_section *section, byte_reader *reader, uint8_t encoding);

/* Whether the rules of the first instruction are said to hold throughout. That is true of a leaf
 * function, and is also all that `.cfi_startproc` says of assembly code with no other directive. */
bool cfi_entry_is_blank(const cfi_entry *entry);

#endif
