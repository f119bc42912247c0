/* Every address says which space it is in. */
#ifndef LOOPSCOPE_BASE_ADDRESS_H
#define LOOPSCOPE_BASE_ADDRESS_H

#include <stdint.h>

/* An address in a running process. */
typedef uint64_t process_address;

/* A position in a module's file. Streams store these, since they need no ELF reading. */
typedef uint64_t file_offset;

/* An address as the module's own symbols, DWARF and disassembly give it. */
typedef uint64_t elf_address;

/* The addresses from `start` up to, but not including, `end`. */
typedef struct {
    elf_address start;
    elf_address end;
} elf_range;

#endif
