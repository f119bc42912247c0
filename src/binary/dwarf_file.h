/* A libdw handle on only those sections that names and lines need. */
#ifndef LOOPSCOPE_BINARY_DWARF_FILE_H
#define LOOPSCOPE_BINARY_DWARF_FILE_H

#include <elfutils/libdw.h>

#include "binary/line_table.h"

typedef struct {
    Elf *elf;
    Dwarf *dwarf;
    line_sections sections;
} dwarf_file;

/* `file` must come from elf_file_open() and outlive the result. On failure, `err` gets a sentence
 * about `name` with cause and remedy, and `opened` is left empty. */
bool dwarf_file_open(dwarf_file *opened, const elf_file *file, const char *name, error *err);
void dwarf_file_close(dwarf_file *opened);

#endif
