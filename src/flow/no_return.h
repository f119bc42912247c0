/* Which calls never return.
 *
 * A false edge arises only where the compiler knew this and put unrelated code after the call. It
 * then also left every return instruction out of the callee, so no path needs to be followed. */
#ifndef LOOPSCOPE_FLOW_NO_RETURN_H
#define LOOPSCOPE_FLOW_NO_RETURN_H

#include "base/index_map.h"
#include "flow/listing.h"

/* The verdicts so far for one binary. They never depend on the order of the questions. */
typedef struct {
    index_map verdicts;
} no_return_cache;

void no_return_cache_free(no_return_cache *cache);

/* A new array that says, for each instruction, whether it is a call that never returns. */
bool *no_return_calls(no_return_cache *cache, const listing *code);

#endif
