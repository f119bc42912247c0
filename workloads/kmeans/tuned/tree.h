/* A binary tree of boxes over a run of points, which it rearranges in place. */
#ifndef WORKLOADS_KMEANS_TUNED_TREE_H
#define WORKLOADS_KMEANS_TUNED_TREE_H

#include "kmeans/tuned/lanes.h"
#include "kmeans/tuned/methods.h"

#define tree_space_create TUNED_NAME(tree_space_create)
#define tree_space_free TUNED_NAME(tree_space_free)
#define tree_build TUNED_NAME(tree_build)

enum {
    TREE_POINTS = 1 << 20, /* at most: a larger tree prunes better, but its sort leaves the cache */
    LEAF_POINTS = 192,     /* at most, and every other node has more */
    TREE_DEPTH = 128,      /* no node is this deep */
};

/* Calls `function(..., dims)` with `dims` as a constant. */
#define WITH_CONSTANT_DIMS(dims, function, ...)                                                    \
    ((dims) == 1   ? function(__VA_ARGS__, 1)                                                      \
     : (dims) == 2 ? function(__VA_ARGS__, 2)                                                      \
     : (dims) == 3 ? function(__VA_ARGS__, 3)                                                      \
     : (dims) == 4 ? function(__VA_ARGS__, 4)                                                      \
     : (dims) == 5 ? function(__VA_ARGS__, 5)                                                      \
                   : function(__VA_ARGS__, TREE_MOST_DIMS))

typedef struct {
    uint32_t first, count; /* its points */
    uint32_t next;         /* the node after its descendants */
    uint32_t depth;
    struct {
        double low, high, sum;
    } axis[];
} tree_node;

typedef struct {
    real *points;      /* row after row at first; then, within each leaf, column after column */
    uint32_t *origins; /* receives the row that each point came from; may be NULL */
    size_t count, dims;
    char *nodes; /* parents before children; release with free() */
    size_t node_count;
} tree;

ALWAYS_INLINE size_t tree_node_bytes(size_t dims)
{
    return sizeof(tree_node) + dims * sizeof((tree_node *)NULL)->axis[0];
}

ALWAYS_INLINE tree_node *tree_node_at(const tree *index, size_t node, size_t dims)
{
    return (tree_node *)&index->nodes[node * tree_node_bytes(dims)];
}

/* Room to sort in, for one tree after another. */
typedef struct {
    real *points;
    uint32_t *origins;
    uint16_t *cells;
    uint32_t *tables;
} tree_space;

/* For trees of up to `count` points. Returns false after a message. Call tree_space_free() in
 * either case. */
bool tree_space_create(tree_space *space, size_t count, size_t dims);
void tree_space_free(tree_space *space);

/* Gives nodes to a tree whose other fields are filled in. Returns false after a message. */
bool tree_build(tree *index, const tree_space *space);

#endif
