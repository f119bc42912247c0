/* What live stacks have shown of who calls whom. A node is a function at one depth of one stack, so
 * callers with frames of different sizes never meet in it. Its history is one of routes: the nodes
 * that have called it. The history of a route is one of the call sites in that caller. */
#ifndef LOOPSCOPE_COLLECT_STACKS_CALLER_GRAPH_H
#define LOOPSCOPE_COLLECT_STACKS_CALLER_GRAPH_H

#include "collect/stacks/exact_stack.h"
#include "collect/stacks/history.h"

/* A `locator` is a node for "the function at this site, at whatever depth", where the chain of
 * frame pointers has left us. Its routes lead to that function's true nodes, and have no sites. */
typedef struct {
    bool is_locator;
    bool is_last; /* nothing can be read beyond it, for this reason: */
    truncation end;
    code_place function;
    history routes;
    uint32_t doubted_reads;
    uint64_t last_round; /* of reading */
    unwind_frame frame;  /* as last seen */
} caller_node;

typedef struct {
    uint32_t caller; /* a node */
    history sites;
} caller_route;

typedef struct {
    code_place place;
    call_path path; /* to the callee */
    bool is_searched;
    bool is_only_call;
} caller_site;

/* All zeros is empty. Items move as the graph grows, and indexes stay. */
typedef struct {
    ARRAY(caller_node) nodes;
    ARRAY(caller_route) routes;
    ARRAY(caller_site) sites;
    index_map node_by_position;
    index_map function_numbers;
    index_map locator_by_site;
    index_map route_by_ends;
    index_map site_by_place;
} caller_graph;

/* Whose stack it is. The numbers are the stream's. */
typedef struct {
    code_map code;
    uint64_t process;
    uint64_t thread;
} stack_owner;

/* What tells a frame from the others of its process. */
typedef struct {
    code_place site;
    code_place function;
    process_address position; /* of the first word that the step to its caller reads */
    bool is_last;
    truncation end;
} frame_identity;

/* False when the known registers do not tell where the frame lies. */
bool caller_graph_identify(const code_map *code, const unwind_frame *frame, frame_identity *found);

/* These two return NO_INDEX when there is none. */
uint32_t caller_graph_find_node(const caller_graph *graph, const stack_owner *owner,
                                const frame_identity *identity);
uint32_t caller_graph_find_locator(const caller_graph *graph, const stack_owner *owner,
                                   code_place site);

/* These add what is not there yet. */
uint32_t caller_graph_node(caller_graph *graph, const stack_owner *owner,
                           const frame_identity *identity, const unwind_frame *frame);
uint32_t caller_graph_locator(caller_graph *graph, const stack_owner *owner, code_place site);
uint32_t caller_graph_route(caller_graph *graph, uint32_t callee, uint32_t caller);
uint32_t caller_graph_site(caller_graph *graph, const code_map *code, uint32_t callee,
                           const unwind_frame *caller, call_path path);

/* Whether nothing but this site can lead to the node's function. It may take a search of the
 * module. */
bool caller_graph_is_only_call(caller_graph *graph, module_table *modules, uint32_t node,
                               uint32_t index);

/* The route that the node showed last, or NULL. */
caller_route *caller_graph_last_route(const caller_graph *graph, uint32_t node);

/* Holds the histories against the frames that a sample proves. */
void caller_graph_add_proofs(caller_graph *graph, const stack_owner *owner,
                             const exact_frames *frames);

/* Leaves an empty graph. */
void caller_graph_free(caller_graph *graph);

#endif
