#include "flow/loop_forest.h"

#include "base/memory.h"
#include "flow/dominators.h"

/* Loops are numbered here in the order found. */
typedef struct {
    const digraph *graph;
    dominators tree;
    ARRAY(forest_loop) loops;
    uint32_t *headed;    /* by node: the reducible loop that it is the header of */
    uint32_t *enclosing; /* by node: the innermost loop around it and around the loop it heads */
    uint32_t *merged;    /* union-find: towards the header of the outermost loop found so far */
    edge_list siblings;  /* the edges between nodes and shrunk loops of the same enclosing loop */
    index_list pending;
} builder;

static uint32_t representative(builder *state, uint32_t node)
{
    uint32_t *merged = state->merged;
    while (merged[node] != node) {
        merged[node] = merged[merged[node]];
        node = merged[node];
    }
    return node;
}

static uint32_t add_loop(builder *state, uint32_t header, uint32_t parent, bool is_irreducible)
{
    ARRAY_PUSH(&state->loops, (forest_loop){header, parent, 0, is_irreducible});
    return (uint32_t)state->loops.count - 1;
}

/* Records the edges that enter `node`, or the loop that it heads, and queues their sources. */
static void follow_entries(builder *state, uint32_t node, uint32_t header)
{
    node_span predecessors = digraph_predecessors(state->graph, node);
    for (uint32_t i = 0; i < predecessors.count; i++) {
        uint32_t from = predecessors.items[i];
        if (state->tree.region[from] != state->tree.region[node] ||
            dominates(&state->tree, node, from)) {
            continue;
        }
        from = representative(state, from);
        if (from != header) {
            ARRAY_PUSH(&state->siblings, (edge){from, node});
            ARRAY_PUSH(&state->pending, from);
        }
    }
}

/* The loops that `header` dominates must be shrunk already. */
static void shrink_reducible_loop(builder *state, uint32_t header)
{
    state->pending.count = 0;
    node_span predecessors = digraph_predecessors(state->graph, header);
    for (uint32_t i = 0; i < predecessors.count; i++) {
        if (dominates(&state->tree, header, predecessors.items[i])) {
            ARRAY_PUSH(&state->pending, representative(state, predecessors.items[i]));
        }
    }
    if (state->pending.count == 0) {
        return;
    }
    uint32_t loop = add_loop(state, header, NO_INDEX, false);
    state->headed[header] = loop;
    /* The queue keeps its past: merging must wait, or edges among the members would be lost. */
    for (size_t i = 0; i < state->pending.count; i++) {
        uint32_t node = state->pending.items[i];
        if (node != header && state->enclosing[node] == NO_INDEX) {
            state->enclosing[node] = loop;
            follow_entries(state, node, header);
        }
    }
    for (size_t i = 0; i < state->pending.count; i++) {
        state->merged[state->pending.items[i]] = header;
    }
}

static void find_irreducible_loops(builder *state)
{
    uint32_t count = state->graph->node_count;
    for (uint32_t node = 0; node < count; node++) {
        if (state->enclosing[node] == NO_INDEX) {
            follow_entries(state, node, NO_INDEX);
        }
    }
    digraph shrunk = digraph_build(count, &state->siblings);
    uint32_t *components = digraph_components(&shrunk);
    uint32_t *sizes = memory_new(count, sizeof *sizes);
    uint32_t *loops = indexes_new(count);
    for (uint32_t node = 0; node < count; node++) {
        sizes[components[node]]++;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t node = state->tree.preorder[i];
        uint32_t component = components[node];
        if (sizes[component] > 1) {
            if (loops[component] == NO_INDEX) {
                loops[component] = add_loop(state, node, state->enclosing[node], true);
            }
            state->enclosing[node] = loops[component];
        }
    }
    free(loops);
    free(sizes);
    free(components);
    digraph_free(&shrunk);
}

/* A graph from each loop to its children, by header. Its last node is the parent of the top loops.
 */
static digraph nesting_of(builder *state)
{
    uint32_t top = (uint32_t)state->loops.count;
    edge_list edges = {0};
    for (uint32_t node = 0; node < state->graph->node_count; node++) {
        uint32_t around = state->enclosing[node];
        if (state->headed[node] != NO_INDEX) {
            ARRAY_PUSH(&edges, (edge){around == NO_INDEX ? top : around, state->headed[node]});
        }
        if (around != NO_INDEX && state->loops.items[around].header == node) {
            uint32_t parent = state->loops.items[around].parent;
            ARRAY_PUSH(&edges, (edge){parent == NO_INDEX ? top : parent, around});
        }
    }
    digraph nesting = digraph_build(top + 1, &edges);
    ARRAY_FREE(&edges);
    return nesting;
}

/* Fills `forest->loops` in preorder, and returns each found loop's new number. */
static uint32_t *order_loops(builder *state, loop_forest *forest)
{
    uint32_t top = (uint32_t)state->loops.count;
    digraph nesting = nesting_of(state);
    uint32_t *numbers = indexes_new((size_t)top + 1);
    state->pending.count = 0;
    ARRAY_PUSH(&state->pending, top);
    while (state->pending.count > 0) {
        uint32_t found = state->pending.items[--state->pending.count];
        if (found != top) {
            numbers[found] = forest->count++;
            forest_loop *loop = &forest->loops[numbers[found]];
            *loop = state->loops.items[found];
            loop->parent = numbers[digraph_predecessors(&nesting, found).items[0]];
            loop->end = forest->count;
        }
        node_span children = digraph_successors(&nesting, found);
        for (uint32_t i = children.count; i-- > 0;) {
            ARRAY_PUSH(&state->pending, children.items[i]);
        }
    }
    for (uint32_t i = forest->count; i-- > 0;) {
        const forest_loop *loop = &forest->loops[i];
        if (loop->parent != NO_INDEX && forest->loops[loop->parent].end < loop->end) {
            forest->loops[loop->parent].end = loop->end;
        }
    }
    digraph_free(&nesting);
    return numbers;
}

static void place_nodes(const builder *state, const uint32_t *numbers, loop_forest *forest)
{
    uint32_t count = state->graph->node_count;
    forest->starts = memory_new((size_t)forest->count + 1, sizeof(uint32_t));
    for (uint32_t node = 0; node < count; node++) {
        uint32_t found =
            state->headed[node] != NO_INDEX ? state->headed[node] : state->enclosing[node];
        if (found != NO_INDEX) {
            forest->innermost[node] = numbers[found];
            forest->starts[numbers[found]]++;
        }
    }
    for (uint32_t loop = 0; loop < forest->count; loop++) {
        forest->starts[loop + 1] += forest->starts[loop];
    }
    forest->nodes = memory_new(forest->starts[forest->count], sizeof(uint32_t));
    for (uint32_t node = count; node-- > 0;) {
        if (forest->innermost[node] != NO_INDEX) {
            forest->nodes[--forest->starts[forest->innermost[node]]] = node;
        }
    }
}

loop_forest loop_forest_build(const digraph *graph, uint32_t entry)
{
    uint32_t count = graph->node_count;
    builder state = {.graph = graph,
                     .tree = dominators_build(graph, entry),
                     .headed = indexes_new(count),
                     .enclosing = indexes_new(count),
                     .merged = indexes_new(count)};
    ARRAY_RESERVE(&state.loops, 1);
    for (uint32_t node = 0; node < count; node++) {
        state.merged[node] = node;
    }
    for (uint32_t i = count; i-- > 0;) {
        shrink_reducible_loop(&state, state.tree.preorder[i]);
    }
    find_irreducible_loops(&state);

    loop_forest forest = {.loops = memory_new(state.loops.count, sizeof(forest_loop)),
                          .innermost = indexes_new(count)};
    uint32_t *numbers = order_loops(&state, &forest);
    place_nodes(&state, numbers, &forest);
    free(numbers);
    dominators_free(&state.tree);
    ARRAY_FREE(&state.loops);
    free(state.headed);
    free(state.enclosing);
    free(state.merged);
    ARRAY_FREE(&state.siblings);
    ARRAY_FREE(&state.pending);
    return forest;
}

void loop_forest_free(loop_forest *forest)
{
    free(forest->loops);
    free(forest->innermost);
    free(forest->nodes);
    free(forest->starts);
    *forest = (loop_forest){0};
}

static node_span nodes_between(const loop_forest *forest, uint32_t first, uint32_t end)
{
    return (node_span){forest->nodes + forest->starts[first],
                       forest->starts[end] - forest->starts[first]};
}

node_span loop_forest_own_nodes(const loop_forest *forest, uint32_t loop)
{
    return nodes_between(forest, loop, loop + 1);
}

node_span loop_forest_all_nodes(const loop_forest *forest, uint32_t loop)
{
    return nodes_between(forest, loop, forest->loops[loop].end);
}
