/* The heaviest way from a loop's header round to it again. A block weighs its samples, less a toll
 * for each instruction, so that a branch which is hardly ever taken stays off the path. A few
 * imagined samples, spread evenly, decide where there are no real ones: in favour of more work. */
#include <math.h>

#include "analysis/body/passes.h"
#include "base/memory.h"

static const double IMAGINED_SAMPLES = 3;
static const double TOLL_OF_MEAN_DENSITY = 0.15;

/* The loop's own blocks, a node for each loop directly in it, and last the return to the header. */
typedef struct {
    const function_code *code;
    uint32_t loop;
    index_list blocks; /* by node: the block, or the header of the nested loop */
    index_map node_by_block;
    digraph edges;
} loop_graph;

/* The loop directly in ours that holds the block, or NO_INDEX. */
static uint32_t child_at(const loop_graph *graph, uint32_t block)
{
    const loop_forest *forest = &graph->code->flow.forest;
    uint32_t child = NO_INDEX;
    for (uint32_t at = forest->innermost[block]; at != graph->loop; at = forest->loops[at].parent) {
        child = at;
    }
    return child;
}

static uint32_t node_of(loop_graph *graph, uint32_t block)
{
    uint32_t child = child_at(graph, block);
    block = child == NO_INDEX ? block : graph->code->flow.forest.loops[child].header;
    uint32_t fresh = (uint32_t)graph->blocks.count;
    uint32_t node = index_map_intern(&graph->node_by_block, block, 0, fresh);
    if (node == fresh) {
        ARRAY_PUSH(&graph->blocks, block);
    }
    return node;
}

/* Node 0 is the header. */
static void connect(loop_graph *graph)
{
    const function_flow *flow = &graph->code->flow;
    node_span all = loop_forest_all_nodes(&flow->forest, graph->loop);
    node_of(graph, flow->forest.loops[graph->loop].header);
    for (uint32_t i = 0; i < all.count; i++) {
        node_of(graph, all.items[i]);
    }
    uint32_t end = (uint32_t)graph->blocks.count;
    edge_list edges = {0};
    for (uint32_t i = 0; i < all.count; i++) {
        uint32_t from = node_of(graph, all.items[i]);
        bool is_own = flow->forest.innermost[all.items[i]] == graph->loop;
        node_span next = digraph_successors(&flow->graph.edges, all.items[i]);
        for (uint32_t j = 0; j < next.count; j++) {
            if (loop_forest_holds(&flow->forest, graph->loop, next.items[j])) {
                uint32_t to = node_of(graph, next.items[j]);
                if (is_own || to != from) {
                    ARRAY_PUSH(&edges, (edge){from, to ? to : end});
                }
            }
        }
    }
    graph->edges = digraph_build(end + 1, &edges);
    ARRAY_FREE(&edges);
}

static double weigh_block(const function_code *code, uint32_t block, double imagined, double toll)
{
    cfg_block span = code->flow.graph.blocks.items[block];
    double weight = 0;
    for (uint32_t i = span.first; i < span.first + span.count; i++) {
        weight += code->times[i].samples + code->times[i].callee_samples + imagined - toll;
        if (instruction_is_call(function_code_at(code, i)) &&
            fallback_of(function_code_callee(code, i))) {
            weight -= IMAGINED_SAMPLES;
        }
    }
    return weight;
}

static double *weigh_nodes(loop_graph *graph, loop_body *body)
{
    index_list own = {0};
    function_code_list_own(graph->code, graph->loop, &own);
    for (size_t i = 0; i < own.count; i++) {
        body->samples += graph->code->times[own.items[i]].samples;
    }
    double size = own.count ? (double)own.count : 1;
    ARRAY_FREE(&own);
    double *weights = memory_new(graph->edges.node_count, sizeof *weights);
    node_span all = loop_forest_all_nodes(&graph->code->flow.forest, graph->loop);
    for (uint32_t i = 0; i < all.count; i++) {
        bool is_own = child_at(graph, all.items[i]) == NO_INDEX;
        weights[node_of(graph, all.items[i])] +=
            weigh_block(graph->code, all.items[i], IMAGINED_SAMPLES / size,
                        is_own ? TOLL_OF_MEAN_DENSITY * body->samples / size : 0);
    }
    return weights;
}

/* By node: the next on the heaviest way to the end, or NO_INDEX. An edge that closes a cycle, in
 * an irreducible loop, is never taken. */
static uint32_t *choose_successors(const digraph *edges, const double *weights)
{
    uint32_t end = edges->node_count - 1;
    uint32_t *choice = indexes_new(edges->node_count);
    uint32_t *seen = memory_new(edges->node_count, sizeof *seen); /* 1 + successors looked at */
    double *onward = memory_new(edges->node_count, sizeof *onward);
    bool *is_settled = memory_new(edges->node_count, sizeof *is_settled);
    index_list open = {0};
    seen[0] = seen[end] = 1;
    is_settled[end] = true;
    ARRAY_PUSH(&open, 0);
    while (open.count) {
        uint32_t node = *ARRAY_LAST(&open);
        node_span next = digraph_successors(edges, node);
        if (seen[node] <= next.count) {
            uint32_t successor = next.items[seen[node]++ - 1];
            if (!seen[successor]) {
                seen[successor] = 1;
                ARRAY_PUSH(&open, successor);
            }
            continue;
        }
        double best = -INFINITY;
        for (uint32_t i = 0; i < next.count; i++) {
            if (is_settled[next.items[i]] && onward[next.items[i]] > best) {
                best = onward[next.items[i]];
                choice[node] = next.items[i];
            }
        }
        onward[node] = best + weights[node];
        is_settled[node] = choice[node] != NO_INDEX;
        open.count--;
    }
    ARRAY_FREE(&open);
    free(is_settled);
    free(onward);
    free(seen);
    return choice;
}

static void list_steps(const loop_graph *graph, const uint32_t *choice, loop_body *body)
{
    uint32_t nested = NO_INDEX;
    for (uint32_t node = 0; choice[node] != NO_INDEX; node = choice[node]) {
        uint32_t child = child_at(graph, graph->blocks.items[node]);
        if (child != NO_INDEX) {
            nested = child;
            continue;
        }
        cfg_block span = graph->code->flow.graph.blocks.items[graph->blocks.items[node]];
        for (uint32_t i = span.first; i < span.first + span.count; i++) {
            ARRAY_PUSH(&body->steps, (body_step){.index = i,
                                                 .work = function_code_operation(graph->code, i),
                                                 .loop_before = nested});
            body->path_samples += graph->code->times[i].samples;
            nested = NO_INDEX;
        }
    }
    if (nested != NO_INDEX && body->steps.count) {
        body->steps.items[0].loop_before = nested;
    }
}

/* What follows a nested loop has waited for that instead. */
static void give_samples_back(loop_body *body)
{
    for (size_t i = 0; i < body->steps.count; i++) {
        const body_step *next = &body->steps.items[(i + 1) % body->steps.count];
        if (next->loop_before == NO_INDEX) {
            body->steps.items[i].samples = body->code->times[next->index].samples;
        }
    }
}

void hot_path_find(loop_body *body)
{
    loop_graph graph = {.code = body->code, .loop = body->loop};
    connect(&graph);
    double *weights = weigh_nodes(&graph, body);
    uint32_t *choice = choose_successors(&graph.edges, weights);
    list_steps(&graph, choice, body);
    give_samples_back(body);
    free(choice);
    free(weights);
    digraph_free(&graph.edges);
    index_map_free(&graph.node_by_block);
    ARRAY_FREE(&graph.blocks);
}
