/* What the dynamic loader writes into a binary: imported symbols, and pointers to itself. */
#ifndef LOOPSCOPE_BINARY_RELOCATIONS_H
#define LOOPSCOPE_BINARY_RELOCATIONS_H

#include "binary/elf_file.h"

typedef enum {
    RELOCATION_RELATIVE,  /* the load address plus `value` */
    RELOCATION_IFUNC,     /* what the resolver at `value` returns */
    RELOCATION_JUMP_SLOT, /* the address of `symbol`, for a PLT stub */
    RELOCATION_GOT_SLOT,  /* the address of `symbol` */
    RELOCATION_OTHER,
} relocation_kind;

typedef struct {
    elf_address address;
    elf_address value;
    uint32_t symbol; /* an index into the dynamic symbols */
    relocation_kind kind;
} relocation;

typedef ARRAY(relocation) relocation_list;

/* Each appends its part, sorted by address. Slots are few; the rest can be millions. */
void relocations_read_slots(const elf_file *file, relocation_list *slots);
void relocations_read_data(const elf_file *file, relocation_list *data);

/* The slot of the PLT's relocation number `index`, or 0. */
elf_address relocations_plt_slot(const elf_file *file, uint64_t index);

#endif
