/* Dominance in a graph that may have nodes which its entry does not reach.
 *
 * The nodes fall into regions. The first holds what the entry reaches. Each further one holds what
 * is left of what its root reaches; roots are the nodes without predecessors, then any node still
 * left, each kind lowest first. An edge between regions always leads to an earlier one, so it lies
 * on no cycle, and it is ignored: a landing pad that rejoins a loop is no second entry to it. */
#ifndef LOOPSCOPE_FLOW_DOMINATORS_H
#define LOOPSCOPE_FLOW_DOMINATORS_H

#include <stdbool.h>

#include "flow/digraph.h"

typedef struct {
    uint32_t *preorder;  /* all nodes in depth-first order, so each after its dominators */
    uint32_t *region;    /* by node: the root of its region */
    uint32_t *immediate; /* by node: its immediate dominator, or NO_INDEX for a root */
    uint32_t *position;  /* by node: a number, followed by those of the nodes that it dominates */
    uint32_t *size;      /* by node: how many nodes it dominates, itself included */
} dominators;

/* Takes O(edges * log(nodes)) time and no recursion. */
dominators dominators_build(const digraph *graph, uint32_t entry);
void dominators_free(dominators *tree);

static inline bool dominates(const dominators *tree, uint32_t upper, uint32_t lower)
{
    return tree->position[lower] - tree->position[upper] < tree->size[upper];
}

#endif
