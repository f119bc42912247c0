/* Names for functions that have no symbol but certainly do the work of one that has: the
 * implementations that an ifunc chooses from, and the bodies behind the vDSO's entry points. */
#ifndef LOOPSCOPE_BINARY_BORROWED_NAMES_H
#define LOOPSCOPE_BINARY_BORROWED_NAMES_H

#include "binary/symbols.h"

typedef struct {
    elf_address entry;
    const code_symbol *lender;
} borrowed_name;

typedef ARRAY(borrowed_name) borrowed_names;

/* Fills an empty list. */
void borrowed_names_collect(borrowed_names *names, const elf_file *file,
                            const symbol_table *symbols);

/* The symbol that lends its name to the function at `entry`, or NULL. */
const code_symbol *borrowed_names_find(const borrowed_names *names, elf_address entry);

#endif
