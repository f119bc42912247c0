#include "flow/digraph.h"

#include <stdbool.h>
#include <string.h>

#include "base/index_map.h"
#include "base/memory.h"

uint32_t *indexes_new(size_t count)
{
    uint32_t *indexes = memory_new(count, sizeof *indexes);
    memset(indexes, 0xff, count * sizeof *indexes);
    return indexes;
}

static adjacency adjacency_build(uint32_t node_count, const edge_list *edges, bool backwards)
{
    adjacency lists = {memory_new((size_t)node_count + 1, sizeof(uint32_t)),
                       memory_new(edges->count, sizeof(uint32_t))};
    for (size_t i = 0; i < edges->count; i++) {
        lists.starts[backwards ? edges->items[i].to : edges->items[i].from]++;
    }
    for (uint32_t node = 0; node < node_count; node++) {
        lists.starts[node + 1] += lists.starts[node];
    }
    for (size_t i = edges->count; i-- > 0;) {
        edge link = edges->items[i];
        lists.nodes[--lists.starts[backwards ? link.to : link.from]] =
            backwards ? link.from : link.to;
    }
    return lists;
}

digraph digraph_build(uint32_t node_count, const edge_list *edges)
{
    return (digraph){node_count, adjacency_build(node_count, edges, false),
                     adjacency_build(node_count, edges, true)};
}

void digraph_free(digraph *graph)
{
    free(graph->successors.starts);
    free(graph->successors.nodes);
    free(graph->predecessors.starts);
    free(graph->predecessors.nodes);
    *graph = (digraph){0};
}

static node_span neighbours(const adjacency *lists, uint32_t node)
{
    return (node_span){lists->nodes + lists->starts[node],
                       lists->starts[node + 1] - lists->starts[node]};
}

node_span digraph_successors(const digraph *graph, uint32_t node)
{
    return neighbours(&graph->successors, node);
}

node_span digraph_predecessors(const digraph *graph, uint32_t node)
{
    return neighbours(&graph->predecessors, node);
}

static index_list postorder_of(const digraph *graph)
{
    index_list order = {0};
    index_list path = {0};
    uint32_t *followed = indexes_new(graph->node_count);
    for (uint32_t root = 0; root < graph->node_count; root++) {
        if (followed[root] == NO_INDEX) {
            followed[root] = 0;
            ARRAY_PUSH(&path, root);
        }
        while (path.count > 0) {
            uint32_t node = *ARRAY_LAST(&path);
            node_span successors = digraph_successors(graph, node);
            if (followed[node] == successors.count) {
                ARRAY_PUSH(&order, node);
                path.count--;
                continue;
            }
            uint32_t next = successors.items[followed[node]++];
            if (followed[next] == NO_INDEX) {
                followed[next] = 0;
                ARRAY_PUSH(&path, next);
            }
        }
    }
    free(followed);
    ARRAY_FREE(&path);
    return order;
}

/* Kosaraju's algorithm: in reverse postorder, what reaches a node and is not yet taken is its
 * component. */
uint32_t *digraph_components(const digraph *graph)
{
    uint32_t *components = indexes_new(graph->node_count);
    index_list order = postorder_of(graph);
    index_list pending = {0};
    for (size_t i = order.count; i-- > 0;) {
        ARRAY_PUSH(&pending, order.items[i]);
        while (pending.count > 0) {
            uint32_t node = pending.items[--pending.count];
            if (components[node] != NO_INDEX) {
                continue;
            }
            components[node] = order.items[i];
            node_span predecessors = digraph_predecessors(graph, node);
            for (uint32_t k = 0; k < predecessors.count; k++) {
                ARRAY_PUSH(&pending, predecessors.items[k]);
            }
        }
    }
    ARRAY_FREE(&order);
    ARRAY_FREE(&pending);
    return components;
}
