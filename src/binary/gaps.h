/* Finds the functions in code that no sized symbol and no frame description covers. */
#ifndef LOOPSCOPE_BINARY_GAPS_H
#define LOOPSCOPE_BINARY_GAPS_H

#include "binary/range_map.h"
#include "binary/symbols.h"

typedef ARRAY(elf_range) range_list;

/* Whether the gap holds anything but padding. Cheap. */
bool gap_has_code(const elf_file *file, elf_range gap);

/* Appends the functions of `gap` by address, without the padding between them. `pointers` are the
 * code addresses that the file's data holds, sorted. The result depends on nothing else. */
void gap_split(const elf_file *file, const symbol_table *symbols, const address_list *pointers,
               elf_range gap, range_list *functions);

#endif
