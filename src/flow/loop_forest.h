/* The loops of any directed graph.
 *
 * A reducible loop is a header with all the cycles through it that it dominates. Take a graph or
 * the body of such a loop, drop the edges back to the header and shrink the reducible loops inside
 * to points: each strongly connected part that still has a cycle is one irreducible loop.
 * Nodes that the entry does not reach are treated as dominators.h says. */
#ifndef LOOPSCOPE_FLOW_LOOP_FOREST_H
#define LOOPSCOPE_FLOW_LOOP_FOREST_H

#include <stdbool.h>

#include "base/index_map.h"
#include "flow/digraph.h"

typedef struct {
    /* For an irreducible loop, the first entry found, which may be the header of a child. */
    uint32_t header;
    uint32_t parent; /* or NO_INDEX */
    uint32_t end;    /* the loops after this one and before `end` are those nested in it */
    bool is_irreducible;
} forest_loop;

/* Loops are in preorder, and siblings by header. Immutable once built. */
typedef struct {
    forest_loop *loops;
    uint32_t count;
    uint32_t *innermost; /* by node: the innermost loop that holds it, or NO_INDEX */
    uint32_t *nodes;     /* those in loops, ordered by `innermost` and then by node */
    uint32_t *starts;    /* count + 1 positions in `nodes` */
} loop_forest;

/* Takes O(edges * log(nodes)) time and no recursion. */
loop_forest loop_forest_build(const digraph *graph, uint32_t entry);
void loop_forest_free(loop_forest *forest);

/* The nodes of a loop without, and with, those of the loops nested in it. */
node_span loop_forest_own_nodes(const loop_forest *forest, uint32_t loop);
node_span loop_forest_all_nodes(const loop_forest *forest, uint32_t loop);

/* Whether `node` lies in `loop` or in a loop nested in it. */
static inline bool loop_forest_holds(const loop_forest *forest, uint32_t loop, uint32_t node)
{
    return forest->innermost[node] >= loop && forest->innermost[node] < forest->loops[loop].end;
}

#endif
