/* A directed graph over the nodes 0 to node_count - 1. Immutable once built. */
#ifndef LOOPSCOPE_FLOW_DIGRAPH_H
#define LOOPSCOPE_FLOW_DIGRAPH_H

#include <stdint.h>

#include "base/array.h"

typedef ARRAY(uint32_t) index_list;

typedef struct {
    uint32_t from;
    uint32_t to;
} edge;

typedef ARRAY(edge) edge_list;

typedef struct {
    uint32_t *starts; /* node_count + 1 positions in `nodes` */
    uint32_t *nodes;
} adjacency;

typedef struct {
    uint32_t node_count;
    adjacency successors;
    adjacency predecessors;
} digraph;

typedef struct {
    const uint32_t *items;
    uint32_t count;
} node_span;

/* Each node's neighbours keep the order of `edges`, repeats included. */
digraph digraph_build(uint32_t node_count, const edge_list *edges);
void digraph_free(digraph *graph);

node_span digraph_successors(const digraph *graph, uint32_t node);
node_span digraph_predecessors(const digraph *graph, uint32_t node);

/* A new array that names, for each node, one member of its strongly connected component. */
uint32_t *digraph_components(const digraph *graph);

/* A new array of `count` times NO_INDEX. */
uint32_t *indexes_new(size_t count);

#endif
