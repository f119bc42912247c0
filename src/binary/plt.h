/* The stubs of the procedure linkage table, and the symbols behind them and behind GOT slots. */
#ifndef LOOPSCOPE_BINARY_PLT_H
#define LOOPSCOPE_BINARY_PLT_H

#include "binary/relocations.h"
#include "binary/symbols.h"

typedef struct {
    elf_range range;
    const char *target; /* NULL for the lazy-binding header, and for an ifunc with no symbol */
    bool is_header;
} plt_stub;

typedef struct {
    ARRAY(plt_stub) stubs; /* by address */
    relocation_list slots;
    raw_symbols dynamic_symbols;
    const symbol_table *symbols;
} plt_table;

/* The file and the symbols must outlive the table. */
void plt_table_read(plt_table *table, const elf_file *file, const symbol_table *symbols);
void plt_table_free(plt_table *table);

/* The stub that holds `address`, or NULL. */
const plt_stub *plt_table_stub_at(const plt_table *table, elf_address address);

/* The symbol that the GOT slot at `address` is bound to, or NULL. */
const char *plt_table_slot_symbol(const plt_table *table, elf_address address);

#endif
