/* The compilation units of a binary, by address. Each is read when it is first needed. */
#ifndef LOOPSCOPE_BINARY_DWARF_UNITS_H
#define LOOPSCOPE_BINARY_DWARF_UNITS_H

#include "binary/binary.h"
#include "binary/debug_file.h"
#include "binary/dwarf_file.h"

/* Entries nested more deeply are ignored. */
enum { DWARF_DEPTH_LIMIT = 256 };

/* A function, class, namespace or module. */
typedef struct {
    uint64_t offset; /* of the entry, which orders a unit's scopes */
    Dwarf_Die entry;
    uint32_t parent; /* or NO_INDEX */
} dwarf_scope;

typedef struct {
    uint32_t number;
    Dwarf_Die skeleton; /* the entry in the binary's own debug information */
    Dwarf_Die root;     /* the same or, once the scopes are read, the entry in a .dwo file */
    bool has_lines;
    bool has_scopes;
    line_table lines;
    ARRAY(dwarf_scope) scopes;
    range_map function_at; /* to indexes of scopes */
} dwarf_unit;

typedef struct {
    const elf_file *code;
    const debug_search *search;
    char *real_path;
    text_list *warnings;
    unsigned warned; /* one bit for each kind of warning */
    /* For unpacking, and for the ranges and line tables that any number of entries may share. */
    allowance room;
    bool has_admitted_package;
    dwarf_file own;
    dwarf_file shared; /* from dwz */
    debug_file shared_file;
    ARRAY(dwarf_unit *) units;
    index_map unit_by_handle;
    range_map unit_at;
    text_pool texts;
} dwarf_units;

/* `holder`, at `holder_path`, has the DWARF for `code`; they may be one file. All arguments but the
 * path must outlive `set`. What cannot be read adds a warning and is left out. */
void dwarf_units_open(dwarf_units *set, const elf_file *code, const elf_file *holder,
                      const char *holder_path, const debug_search *search, text_list *warnings);
void dwarf_units_close(dwarf_units *set);

/* The unit that holds `address`, or NULL. */
dwarf_unit *dwarf_units_at(const dwarf_units *set, elf_address address);

/* The unit behind the `cu` member of an entry or attribute, or NULL. */
dwarf_unit *dwarf_units_find(dwarf_units *set, Dwarf_CU *handle);

line_table *dwarf_unit_lines(dwarf_units *set, dwarf_unit *unit);

/* Fills `root`, `scopes` and `function_at`, once. */
void dwarf_unit_read_scopes(dwarf_units *set, dwarf_unit *unit);

/* Maps the entry's ranges to `value`, except those of code that the linker discarded. */
void dwarf_entry_add_ranges(dwarf_units *set, Dwarf_Die *entry, range_map *map, uint32_t value);

/* From a pair of attributes such as DW_AT_decl_file and DW_AT_decl_line, inherited or not. */
source_position dwarf_entry_position(dwarf_units *set, Dwarf_Die *entry, unsigned file_attribute,
                                     unsigned line_attribute);

/* An attribute, inherited or not. NULL and 0 when absent, as is a text of 64 KiB or more. */
const char *dwarf_entry_text(Dwarf_Die *entry, unsigned attribute);
uint64_t dwarf_entry_number(Dwarf_Die *entry, unsigned attribute);

#endif
