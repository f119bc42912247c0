/* From linker symbols to the names that people read. Each `char *` is a new string. */
#ifndef LOOPSCOPE_BINARY_NAMES_H
#define LOOPSCOPE_BINARY_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What the suffixes of a symbol say. */
typedef struct {
    /* Of the leading part that is the source function's symbol. 0 for an OpenMP region whose symbol
     * does not name its parent, as up to clang 16. */
    size_t base_length;
    bool is_clone;
    const char *region_kind; /* such as "OpenMP region"; NULL for an ordinary function */
} symbol_parts;

symbol_parts symbol_split(const char *symbol);

/* The name for a symbol with no suffixes. */
char *name_of_base(const char *base, bool is_fortran);

/* For a symbol that has a `region_kind`. `parent` may be NULL. */
char *name_of_region(const char *parent, const char *symbol);

/* All three steps in one. */
char *name_of_symbol(const char *symbol, bool is_fortran);

#endif
