/* A libdw handle on only those sections that names and lines need. */
#ifndef LOOPSCOPE_BINARY_DWARF_FILE_H
#define LOOPSCOPE_BINARY_DWARF_FILE_H

#include <elfutils/libdw.h>

#include "base/allowance.h"
#include "binary/line_table.h"

typedef struct {
    Elf *elf;
    Dwarf *dwarf;
    line_sections sections;
    ARRAY(void *) unpacked;
} dwarf_file;

/* `file` must come from elf_file_open() and outlive the result. On failure, `err` gets a sentence
 * about `name` with cause and remedy, and `opened` is left empty. */
bool dwarf_file_open(dwarf_file *opened, const elf_file *file, const char *name, allowance *room,
                     error *err);
void dwarf_file_close(dwarf_file *opened);

/* libdw opens a .dwo or .dwp file by itself, with no check. This says whether it may be let near
 * `path`, where there need be no file. */
bool dwarf_file_admit_split(const char *path, allowance *room);

#endif
