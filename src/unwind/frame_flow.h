/* Works out the rules of a function by following its frame along every path from the entry. */
#ifndef LOOPSCOPE_UNWIND_FRAME_FLOW_H
#define LOOPSCOPE_UNWIND_FRAME_FLOW_H

#include "unwind/frame_ops.h"
#include "unwind/rule_cache.h"

/* The rule from `start` up to the start of the next run. */
typedef struct {
    elf_address start;
    uint32_t rule; /* a position in the pool; NO_INDEX where the paths do not settle one */
} rule_run;

typedef ARRAY(rule_run) rule_runs;

/* Fills an empty list. It stays empty if the code contradicts the idea that calls arrive at the
 * entry or, where nothing states that they do, fails to bear it out. */
void frame_flow_derive(isa_kind isa, const function_bounds *bounds, const frame_ops *ops,
                       rule_pool *pool, rule_runs *runs);

#endif
