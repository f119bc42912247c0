/* A binary tree of boxes over a run of points, which it rearranges in place. */
#ifndef WORKLOADS_KMEANS_TUNED_TREE_H
#define WORKLOADS_KMEANS_TUNED_TREE_H

#include "kmeans/tuned/sort.h"

#define tree_build TUNED_NAME(tree_build)

enum {
    TREE_BITS = 24,
    TREE_POINTS = 1 << TREE_BITS, /* at most */
    LEAF_POINTS = 192,            /* at most, and every other node has more */
    TREE_DEPTH = 136,             /* no node is this deep */
};

typedef struct {
    double low, high, sum;
} tree_axis;

typedef struct {
    uint32_t first, count; /* its points */
    uint32_t next;         /* the node after its descendants */
    uint32_t depth;
    tree_axis axis[];
} tree_node;

typedef struct {
    /* Once built, each leaf has its points column after column, and the origins, if there is an
     * array for them, give the row that each came from. */
    rows content;
    size_t count;
    char *nodes; /* parents before children; release with free() */
    size_t node_count;
} tree;

ALWAYS_INLINE size_t tree_node_bytes(size_t dims)
{
    return sizeof(tree_node) + dims * sizeof(tree_axis);
}

ALWAYS_INLINE tree_node *tree_node_at(const tree *index, size_t node, size_t dims)
{
    return (tree_node *)&index->nodes[node * tree_node_bytes(dims)];
}

/* Gives nodes to a tree that has its content and count. Returns false after a message. */
bool tree_build(tree *index);

#endif
