/* How the functions of a module can be reached, from a quick search of all its bytes. It errs
 * towards finding uses that are none. */
#ifndef LOOPSCOPE_UNWIND_FUNCTION_USES_H
#define LOOPSCOPE_UNWIND_FUNCTION_USES_H

#include "base/index_map.h"
#include "binary/elf_file.h"

enum {
    USES_ONE_CALL = 0,
    USES_SEVERAL_CALLS = 1 << 0,
    USES_OTHER = 1 << 1, /* it is jumped to or exported, or its address is taken */
    USES_UNKNOWN = USES_OTHER,
};

typedef uint32_t function_uses;

/* Fills an empty map, by address, for the functions that the module calls directly. It stays empty
 * for a module that would take too long. */
void function_uses_search(const elf_file *file, index_map *uses);

#endif
