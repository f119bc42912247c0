/* Finds the source statement that each loop was compiled from. */
#ifndef LOOPSCOPE_FLOW_SOURCE_RANGE_H
#define LOOPSCOPE_FLOW_SOURCE_RANGE_H

#include "flow/function_flow.h"
#include "flow/function_loops.h"

/* Sets `file`, `line_first`, `line_last` and `first_version` of the loops that have line
 * information. `loops` has an item for each loop of the forest. */
void source_ranges_find(const function_flow *flow, source_finder *sources, function_loop *loops);

#endif
