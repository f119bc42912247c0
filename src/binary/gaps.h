/* Finds the functions in code that no sized symbol and no frame description covers. */
#ifndef LOOPSCOPE_BINARY_GAPS_H
#define LOOPSCOPE_BINARY_GAPS_H

#include "binary/range_map.h"
#include "binary/symbols.h"

typedef ARRAY(elf_range) range_list;

typedef struct {
    elf_address slot;
    elf_address target;
} code_pointer;

/* The pointers in a file's data that lead into gaps. Each list is sorted. */
typedef struct {
    ARRAY(code_pointer) slots;
    address_list targets;
} gap_pointers;

/* Whether the gap holds anything but padding. Cheap. */
bool gap_has_code(const elf_file *file, elf_range gap);

/* Appends the functions of `gap` by address, without the padding between them. The result depends
 * on the arguments alone. */
void gap_split(const elf_file *file, const symbol_table *symbols, const gap_pointers *pointers,
               elf_range gap, range_list *functions);

#endif
