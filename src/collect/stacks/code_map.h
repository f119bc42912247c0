/* The code of one process, by address: its modules, its functions and its call-frame rules. */
#ifndef LOOPSCOPE_COLLECT_STACKS_CODE_MAP_H
#define LOOPSCOPE_COLLECT_STACKS_CODE_MAP_H

#include "base/index_map.h"
#include "collect/address_space.h"
#include "collect/module_table.h"

/* No walk follows more frames. */
enum { STACK_DEPTH_LIMIT = 4096 };

typedef struct {
    module_table *modules;
    const address_space *space;
} code_map;

/* The same in every process. */
typedef struct {
    uint32_t module; /* an index of the module table; NO_INDEX outside executable memory */
    file_offset offset;
} code_place;

static inline bool code_place_equal(code_place a, code_place b)
{
    return a.module == b.module && a.offset == b.offset;
}

/* One number for a place, as the key of a map. */
static inline uint64_t code_place_key(code_place place)
{
    return (uint64_t)place.module << 40 ^ place.offset;
}

code_place code_map_find(const code_map *code, process_address address);

/* NULL for code that has no file that we can read. */
call_check *code_map_calls(const code_map *code, code_place place);

/* The start of the function that holds `inside`. Its offset may be NO_FUNCTION. */
code_place code_map_function(const code_map *code, code_place inside);

/* unwind_step() for a frame at `site`. Code with no file has no rule. */
unwind_outcome code_map_step(const code_map *code, code_place site, const unwind_memory *memory,
                             unwind_frame *frame, unwind_details *details);

/* Why a stack ends at `site` after this outcome. */
truncation code_map_truncation(const code_map *code, code_place site, unwind_outcome outcome);

/* Whether a frame at `site` can be a caller: it is executing a call, was interrupted by a signal,
 * or is one of those that the kernel or the C library put on a stack with no call. */
bool code_map_is_caller(const code_map *code, code_place site, const unwind_frame *frame);

/* Whether `site` is where the C library calls `main` or the function of a thread. */
bool code_map_is_start(const code_map *code, code_place site);

#endif
