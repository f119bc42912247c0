/* The finished graph of a function with its loops, for analyses that need more than
 * function_loops.h gives. The loops have the same indexes there. */
#ifndef LOOPSCOPE_FLOW_FUNCTION_FLOW_H
#define LOOPSCOPE_FLOW_FUNCTION_FLOW_H

#include "flow/cfg.h"
#include "flow/loop_forest.h"

typedef struct {
    cfg graph;
    loop_forest forest;
} function_flow;

function_flow function_flow_build(binary *module, const binary_function *function,
                                  no_return_cache *cache);
void function_flow_free(function_flow *flow);

#endif
