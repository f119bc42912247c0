/* Whether a call can have led to a function: directly, through the PLT, or by tail calls. */
#ifndef LOOPSCOPE_COLLECT_STACKS_CALL_PATHS_H
#define LOOPSCOPE_COLLECT_STACKS_CALL_PATHS_H

#include "collect/stacks/code_map.h"

typedef enum {
    CALL_PATH_NONE,
    CALL_PATH_POSSIBLE, /* by a pointer, or through code that we cannot follow */
    CALL_PATH_FOUND,
} call_path;

/* The answers so far. All zeros is empty. */
typedef struct {
    index_map known;
} call_paths;

/* From the call that `caller` is executing to the function that starts at `callee`.
 * `memory` is the process's own, for its GOT; without it a PLT stub may lead anywhere. */
call_path call_paths_find(call_paths *paths, const code_map *code, const unwind_memory *memory,
                          const unwind_frame *caller, code_place callee);

void call_paths_free(call_paths *paths);

#endif
