/* What the debug information says about an address. */
#ifndef LOOPSCOPE_BINARY_DWARF_INDEX_H
#define LOOPSCOPE_BINARY_DWARF_INDEX_H

#include "binary/binary.h"
#include "binary/debug_file.h"
#include "binary/dwarf_units.h"
#include "binary/pieces.h"

typedef struct dwarf_index dwarf_index;

/* The arguments are those of dwarf_units_open(). Never NULL: with no DWARF the index is empty. */
dwarf_index *dwarf_index_new(const elf_file *code, const elf_file *holder, const char *holder_path,
                             const debug_search *search, text_list *warnings);
void dwarf_index_free(dwarf_index *index);

const dwarf_units *dwarf_index_units(const dwarf_index *index);

/* Any member may be NULL or 0. */
typedef struct {
    const char *symbol;
    const char *name;
    const char *host_name; /* for an OpenMP body, the function it is nested in */
    bool is_fortran;
    source_position declaration;
    source_position first_line; /* the first row of the line table at the address */
} dwarf_function;

/* The function, not inlined, that holds `address`. */
dwarf_function dwarf_index_function(dwarf_index *index, elf_address address);

/* As binary_build_notes(), without the comment. */
build_notes dwarf_index_build_notes(dwarf_index *index, elf_address address);

/* As binary_frames_at(), but the last frame has no name, and an inlined OpenMP body has the
 * compiler's. */
void dwarf_index_frames(dwarf_index *index, elf_address address, source_frames *frames);

/* Appends the ranges of all functions, by address. This reads every unit. */
void dwarf_index_describe_all(dwarf_index *index, described_ranges *ranges);

#endif
