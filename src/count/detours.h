/* Decides where a function's own code gets a jump to its replica.
 *
 * Control reaches the original at the entry, after a call, through a jump table and from a landing
 * pad. From there it runs in place up to the first spot with room for a jump. A jump never covers a
 * call, nor an instruction that anything else leads to, so the original stays correct even when it
 * is entered in a way that we did not foresee. */
#ifndef LOOPSCOPE_COUNT_DETOURS_H
#define LOOPSCOPE_COUNT_DETOURS_H

#include "flow/cfg.h"

typedef enum {
    PLACE_UNREACHED, /* from the entry: padding, a landing pad or data. It is left alone */
    PLACE_REPLICA,   /* it runs only there, but for a call, which the replica jumps back to */
    PLACE_DETOUR,    /* likewise, and the original has a jump here */
    PLACE_BOTH,      /* it may run in place too, unseen */
} instruction_place;

/* NULL, or why the function cannot be given a replica safely, as words to follow its name. */
const char *detours_find_obstacle(const cfg *graph);

/* A new array, by instruction. */
instruction_place *detours_choose(const cfg *graph);

const uint8_t *detours_bytes_of(const cfg *graph, uint32_t index);

#endif
