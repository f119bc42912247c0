/* Calls, inlined calls and loops in one hierarchy. */
#ifndef LOOPSCOPE_PROFILE_CALL_TREE_H
#define LOOPSCOPE_PROFILE_CALL_TREE_H

#include "profile/profile.h"

typedef enum { NODE_FUNCTION, NODE_INLINED, NODE_LOOP } node_kind;

/* What a node stands for. One entity can be in many nodes. */
typedef struct {
    node_kind kind;
    const char *name;         /* of a loop: the function, inlined or not, that has its statement */
    source_position position; /* the declaration, the inlined call or the loop statement */
    uint32_t function;        /* that holds the code */
    uint32_t loop;            /* or NO_INDEX */
} tree_entity;

typedef struct {
    uint32_t parent; /* an earlier node, or NO_INDEX */
    uint32_t entity;
} tree_node;

typedef struct {
    ARRAY(tree_entity) entities;
    ARRAY(tree_node) nodes;
    uint32_t *node_of_frame; /* where a frame's samples go, or NO_INDEX */
    index_map node_by_place;
} call_tree;

/* From the outermost callers down. */
call_tree call_tree_build(const profile *loaded);

/* A new array that says, for each entity, whether `name` means it: a loop's id, or a function's
 * name with or without parameters and scopes. NULL if it means none. */
bool *call_tree_select(const profile *loaded, const call_tree *tree, const char *name, error *err);

/* The tree of the callers of the wanted entities, which are its roots. A stack in which they recur
 * counts once, by the outermost. */
call_tree call_tree_invert(const profile *loaded, const call_tree *tree, const bool *is_wanted);

/* The tree without the hidden nodes, whose samples and children go to the nearest one shown. */
call_tree call_tree_fold(const profile *loaded, const call_tree *tree, const bool *is_hidden);

void call_tree_free(call_tree *tree);

#endif
