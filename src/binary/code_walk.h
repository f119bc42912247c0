/* Decodes a range of code from start to end, with the addresses that it computes. */
#ifndef LOOPSCOPE_BINARY_CODE_WALK_H
#define LOOPSCOPE_BINARY_CODE_WALK_H

#include "binary/elf_file.h"
#include "isa/instruction.h"

typedef struct {
    const elf_file *file;
    isa_kind isa;
    byte_reader code;
    elf_address address;   /* of the next instruction */
    elf_address pages[32]; /* aarch64: what adrp last put into each register */
} code_walk;

isa_kind code_isa(const elf_file *file);

/* The walk of a file of ISA_OTHER is empty. */
code_walk code_walk_start(const elf_file *file, elf_range range);

/* False at the end. Bytes that are no instruction come as the smallest possible one, with
 * CONTROL_NEXT. `reference` also covers the `add` that completes an `adrp` and, where code is not
 * position-independent, the `mov` of a code address and the table of `jmp *table(,%reg,8)`. */
bool code_walk_next(code_walk *walk, instruction *next);

/* Moves past zeros, which linkers put between input sections. */
void code_walk_skip_zeros(code_walk *walk);

/* Entry `index` of what may be an x86-64 switch table within `table`: read-only, and holding
 * offsets from its start or, at a fixed address, pointers. 0 when the entry leads to no code. */
elf_address code_table_target(const elf_file *file, elf_range table, size_t index);

#endif
