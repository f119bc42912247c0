/* The search for separate debug files. It looks only at local files, checks every candidate, and
 * never accepts one from another build. */
#ifndef LOOPSCOPE_BINARY_DEBUG_FILE_H
#define LOOPSCOPE_BINARY_DEBUG_FILE_H

#include "base/text.h"
#include "binary/elf_file.h"

typedef struct {
    char *binary_path;      /* where the binary ran, from the root */
    char *kept_path;        /* tried first; or NULL */
    char *kept_shared_path; /* likewise for the file from dwz */
    text_list roots;        /* the user's, searched before the system's */
} debug_search;

/* Both members are NULL when nothing was found. */
typedef struct {
    elf_file *file;
    char *path;
} debug_file;

/* A debug section by the end of its name ("info"), compressed or not. NULL if absent or empty. */
const elf_section *debug_section(const elf_file *file, const char *suffix);

/* The first file of the same build that has DWARF or, failing that, symbols that `file` lacks. */
debug_file debug_file_find(const debug_search *search, const elf_file *file, text_list *warnings);

/* The file that dwz moved the shared part of `holder` to, if `holder` names one. */
debug_file debug_file_find_shared(const debug_search *search, const elf_file *holder,
                                  const char *holder_path, text_list *warnings);

void debug_file_close(debug_file *found);

#endif
