#include "flow/function_flow.h"

#include "flow/jump_tables.h"
#include "flow/shared_header.h"

/* Each pass parts one more level of a nest from a shared header. */
enum { MAX_SEPARATIONS = 3 };

function_flow function_flow_build(binary *module, const binary_function *function,
                                  no_return_cache *cache)
{
    function_flow flow = {.graph = cfg_build(module, function, cache)};
    jump_tables_resolve(&flow.graph);
    flow.forest = loop_forest_build(&flow.graph.edges, flow.graph.entry);
    for (unsigned pass = 0;
         pass < MAX_SEPARATIONS && shared_headers_separate(&flow.graph, &flow.forest); pass++) {
        loop_forest_free(&flow.forest);
        flow.forest = loop_forest_build(&flow.graph.edges, flow.graph.entry);
    }
    return flow;
}

void function_flow_free(function_flow *flow)
{
    loop_forest_free(&flow->forest);
    cfg_free(&flow->graph);
}
