/* Lengauer and Tarjan's algorithm, in its simple form with path compression. */
#include "flow/dominators.h"

#include "base/index_map.h"
#include "base/memory.h"

typedef struct {
    uint32_t followed;
    uint32_t parent;
    uint32_t semi;     /* the number of the semidominator */
    uint32_t ancestor; /* in the forest of finished nodes */
    uint32_t best;     /* the node of lowest `semi` on the compressed path to `ancestor` */
    uint32_t bucket;   /* the first of the nodes that this one semidominates */
    uint32_t next_in_bucket;
} vertex;

typedef struct {
    const digraph *graph;
    dominators *tree;
    vertex *vertices;
    uint32_t numbered;
    index_list path;
} solver;

static void discover(solver *state, uint32_t node, uint32_t parent, uint32_t root)
{
    state->vertices[node] = (vertex){.parent = parent,
                                     .semi = state->numbered,
                                     .ancestor = NO_INDEX,
                                     .best = node,
                                     .bucket = NO_INDEX};
    state->tree->preorder[state->numbered++] = node;
    state->tree->region[node] = root;
}

static void search_region(solver *state, uint32_t root)
{
    if (state->tree->region[root] != NO_INDEX) {
        return;
    }
    discover(state, root, NO_INDEX, root);
    for (uint32_t node = root; node != NO_INDEX;) {
        vertex *current = &state->vertices[node];
        node_span successors = digraph_successors(state->graph, node);
        if (current->followed == successors.count) {
            node = current->parent;
            continue;
        }
        uint32_t next = successors.items[current->followed++];
        if (state->tree->region[next] == NO_INDEX) {
            discover(state, next, node, root);
            node = next;
        }
    }
}

static uint32_t lowest_on_path(solver *state, uint32_t node)
{
    vertex *all = state->vertices;
    for (uint32_t at = node;
         all[at].ancestor != NO_INDEX && all[all[at].ancestor].ancestor != NO_INDEX;
         at = all[at].ancestor) {
        ARRAY_PUSH(&state->path, at);
    }
    while (state->path.count > 0) {
        vertex *lower = &all[state->path.items[--state->path.count]];
        const vertex *upper = &all[lower->ancestor];
        if (all[upper->best].semi < all[lower->best].semi) {
            lower->best = upper->best;
        }
        lower->ancestor = upper->ancestor;
    }
    return all[node].best;
}

static void finish_node(solver *state, uint32_t node)
{
    vertex *all = state->vertices;
    dominators *tree = state->tree;
    node_span predecessors = digraph_predecessors(state->graph, node);
    for (uint32_t i = 0; i < predecessors.count; i++) {
        if (tree->region[predecessors.items[i]] == tree->region[node]) {
            uint32_t semi = all[lowest_on_path(state, predecessors.items[i])].semi;
            all[node].semi = semi < all[node].semi ? semi : all[node].semi;
        }
    }
    vertex *semidominator = &all[tree->preorder[all[node].semi]];
    all[node].next_in_bucket = semidominator->bucket;
    semidominator->bucket = node;

    uint32_t parent = all[node].parent;
    all[node].ancestor = parent;
    for (uint32_t at = all[parent].bucket; at != NO_INDEX; at = all[at].next_in_bucket) {
        uint32_t lowest = lowest_on_path(state, at);
        tree->immediate[at] = all[lowest].semi < all[at].semi ? lowest : parent;
    }
    all[parent].bucket = NO_INDEX;
}

static void number_subtrees(dominators *tree, uint32_t count)
{
    for (uint32_t i = count; i-- > 0;) {
        uint32_t node = tree->preorder[i];
        tree->size[node]++;
        if (tree->immediate[node] != NO_INDEX) {
            tree->size[tree->immediate[node]] += tree->size[node];
        }
    }
    uint32_t *next_free = memory_new(count, sizeof *next_free);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t node = tree->preorder[i];
        uint32_t above = tree->immediate[node];
        tree->position[node] = above == NO_INDEX ? i : next_free[above];
        if (above != NO_INDEX) {
            next_free[above] += tree->size[node];
        }
        next_free[node] = tree->position[node] + 1;
    }
    free(next_free);
}

dominators dominators_build(const digraph *graph, uint32_t entry)
{
    uint32_t count = graph->node_count;
    dominators tree = {indexes_new(count), indexes_new(count), indexes_new(count),
                       indexes_new(count), memory_new(count, sizeof(uint32_t))};
    solver state = {.graph = graph, .tree = &tree, .vertices = memory_new(count, sizeof(vertex))};
    if (entry < count) {
        search_region(&state, entry);
    }
    for (uint32_t node = 0; node < count; node++) {
        if (digraph_predecessors(graph, node).count == 0) {
            search_region(&state, node);
        }
    }
    for (uint32_t node = 0; node < count; node++) {
        search_region(&state, node);
    }
    for (uint32_t i = count; i-- > 0;) {
        if (state.vertices[tree.preorder[i]].parent != NO_INDEX) {
            finish_node(&state, tree.preorder[i]);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t node = tree.preorder[i];
        uint32_t above = tree.immediate[node];
        if (above != NO_INDEX && above != tree.preorder[state.vertices[node].semi]) {
            tree.immediate[node] = tree.immediate[above];
        }
    }
    number_subtrees(&tree, count);
    free(state.vertices);
    ARRAY_FREE(&state.path);
    return tree;
}

void dominators_free(dominators *tree)
{
    free(tree->preorder);
    free(tree->region);
    free(tree->immediate);
    free(tree->position);
    free(tree->size);
    *tree = (dominators){0};
}
