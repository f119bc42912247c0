/* The bounds of the function around an address, from the cheapest source that has them. */
#ifndef LOOPSCOPE_UNWIND_BOUNDS_H
#define LOOPSCOPE_UNWIND_BOUNDS_H

#include "isa/instruction.h"
#include "unwind/cfi_index.h"

enum { BOUNDS_RANGE_LIMIT = 4 };

typedef struct {
    elf_address entry;
    elf_range ranges[BOUNDS_RANGE_LIMIT]; /* by address */
    size_t range_count;
    bool is_stated;      /* a symbol or a description says that calls arrive at the entry */
    bool is_lazy_binder; /* aarch64: the PLT jumps here, having pushed the return address */
} function_bounds;

typedef struct bounds_finder bounds_finder;

/* The arguments must outlive the finder. */
bounds_finder *bounds_finder_new(const elf_file *file, isa_kind isa, cfi_index *descriptions);
void bounds_finder_free(bounds_finder *finder);

/* False outside functions, for a part that a description shows to be entered with a frame, and
 * where finding out would take too much time or memory. */
bool bounds_finder_find(bounds_finder *finder, elf_address address, function_bounds *bounds);

#endif
