/* Chooses each function's name and position from its symbols, its DWARF and its surroundings. */
#ifndef LOOPSCOPE_BINARY_LABELS_H
#define LOOPSCOPE_BINARY_LABELS_H

#include "binary/dwarf_index.h"
#include "binary/function_index.h"

typedef struct labeller labeller;

/* All of these must outlive the labeller. */
typedef struct {
    const char *module_name;
    const elf_file *file;
    symbol_table *symbols;
    const plt_table *plt;
    function_index *functions;
    dwarf_index *dwarf;
} label_sources;

labeller *labeller_new(const label_sources *sources);
void labeller_free(labeller *labels);

/* As binary_function_label() and binary_frames_at(). */
function_label labeller_label(labeller *labels, const binary_function *function);
void labeller_frames(labeller *labels, elf_address address, source_frames *frames);

#endif
