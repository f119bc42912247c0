/* The symbols that name code, from every table of a binary and its debug file. */
#ifndef LOOPSCOPE_BINARY_SYMBOLS_H
#define LOOPSCOPE_BINARY_SYMBOLS_H

#include "base/text_pool.h"
#include "binary/elf_file.h"

typedef struct {
    elf_address address;
    uint64_t size;    /* often 0 in assembly code */
    const char *name; /* without a version */
    /* Of a local symbol: a number, a slash and the name in its STT_FILE entry. Or NULL. Each entry
     * has one pointer. */
    const char *source;
    uint8_t type;    /* STT_FUNC, STT_GNU_IFUNC or STT_NOTYPE */
    uint8_t binding; /* STB_* */
    bool is_old_version;
} code_symbol;

typedef struct {
    ARRAY(code_symbol) symbols; /* by address; among aliases, the best name last */
    bool has_local_functions;   /* false when stripped */
    text_pool texts;
    index_map by_name; /* filled on demand */
} symbol_table;

/* `debug_file` may be NULL. Both files must outlive the table. */
void symbol_table_read(symbol_table *table, const elf_file *file, const elf_file *debug_file);
void symbol_table_free(symbol_table *table);

/* The best of the symbols that start at `address`, or NULL. */
const code_symbol *symbol_table_at(const symbol_table *table, elf_address address);

/* The best indirect function whose resolver starts at `address`, or NULL. */
const code_symbol *symbol_table_ifunc_at(const symbol_table *table, elf_address address);

/* The symbol that the first `length` characters of `name` mean in the file `source`: that file's
 * own, or else a global or hidden one. Or NULL. */
const code_symbol *symbol_table_find(symbol_table *table, const char *name, size_t length,
                                     const char *source);

/* Whether its name is the first `length` characters of `name`. */
bool code_symbol_is_named(const code_symbol *symbol, const char *name, size_t length);

/* Positive when `a` is the name that a user would rather see, negative when `b` is. */
int code_symbol_compare_names(const code_symbol *a, const code_symbol *b);

/* A function symbol whose size covers `address`, without its source or version. It keeps nothing,
 * and so reads the file's tables from start to end. */
bool symbols_scan_for(const elf_file *file, elf_address address, code_symbol *found);

/* One table as it lies in the file. */
typedef struct {
    byte_reader entries;
    byte_reader names;
    byte_reader versions;
    size_t word_size;
} raw_symbols;

/* The dynamic symbols, with or without section headers. */
raw_symbols raw_symbols_dynamic(const elf_file *file);

/* "" when there is no such entry. */
const char *raw_symbols_name(const raw_symbols *raw, uint64_t index);

#endif
