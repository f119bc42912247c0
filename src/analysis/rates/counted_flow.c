#include "analysis/rates/counted_flow.h"

#include <math.h>

#include "base/memory.h"

/* Nearly all blocks are counted, so what is missing is a step or two from what is known. */
enum { MOST_SWEEPS = 32 };

/* The edges into a block, or out of it. */
typedef struct {
    bool is_closed; /* control takes no other way */
    uint32_t unknown;
    double known_sum;
} side;

typedef struct {
    double executions;
    side in;
    side out;
} node;

typedef struct {
    const cfg *graph;
    node *nodes;
    double *edges; /* in the order of the graph's successors */
} balance;

static void start_block(balance *self, uint32_t block, block_count counted)
{
    const cfg *graph = self->graph;
    uint32_t last = cfg_last(graph, block);
    uint32_t exits = digraph_successors(&graph->edges, block).count;
    bool branches = last != NO_INDEX && graph->code.items[last].control == CONTROL_BRANCH;
    self->nodes[block] = (node){
        .executions = counted.executions,
        .in.is_closed = block != graph->entry && digraph_predecessors(&graph->edges, block).count,
        .out.is_closed = exits > (branches ? 1 : 0),
    };
    double *edges = &self->edges[graph->edges.successors.starts[block]];
    for (uint32_t i = 0; i < exits; i++) {
        edges[i] = NAN;
    }
    /* The edge of a taken branch comes first. */
    if (branches && exits && cfg_fall_through(graph, last) != NO_INDEX) {
        edges[exits - 1] = counted.falls_through;
    }
}

static void add_to_side(side *edges, double count)
{
    edges->unknown += isnan(count) != 0;
    edges->known_sum += isnan(count) ? 0 : count;
}

static void sum_sides(balance *self)
{
    const adjacency *links = &self->graph->edges.successors;
    for (uint32_t i = 0; i < self->graph->edges.node_count; i++) {
        self->nodes[i].in = (side){.is_closed = self->nodes[i].in.is_closed};
        self->nodes[i].out = (side){.is_closed = self->nodes[i].out.is_closed};
    }
    for (uint32_t from = 0; from < self->graph->edges.node_count; from++) {
        for (uint32_t i = links->starts[from]; i < links->starts[from + 1]; i++) {
            add_to_side(&self->nodes[from].out, self->edges[i]);
            add_to_side(&self->nodes[links->nodes[i]].in, self->edges[i]);
        }
    }
}

static double total_of(const side *edges)
{
    return edges->is_closed && edges->unknown == 0 ? edges->known_sum : NAN;
}

/* That of an unknown edge on this side. A call that did not return can leave it below 0. */
static double rest_of(const side *edges, double executions)
{
    double rest = executions - edges->known_sum;
    return rest == 0 || (rest > 0 && edges->is_closed && edges->unknown == 1) ? rest : NAN;
}

static bool settle(double *count, double first_choice, double second_choice)
{
    if (!isnan(*count)) {
        return false;
    }
    *count = isnan(first_choice) ? second_choice : first_choice;
    return !isnan(*count);
}

static bool sweep(balance *self)
{
    const adjacency *links = &self->graph->edges.successors;
    bool has_gained = false;
    sum_sides(self);
    for (uint32_t i = 0; i < self->graph->edges.node_count; i++) {
        node *block = &self->nodes[i];
        has_gained |= settle(&block->executions, total_of(&block->in), total_of(&block->out));
    }
    for (uint32_t from = 0; from < self->graph->edges.node_count; from++) {
        for (uint32_t i = links->starts[from]; i < links->starts[from + 1]; i++) {
            const node *source = &self->nodes[from];
            const node *target = &self->nodes[links->nodes[i]];
            has_gained |= settle(&self->edges[i], rest_of(&target->in, target->executions),
                                 rest_of(&source->out, source->executions));
        }
    }
    return has_gained;
}

/* An edge enters each loop that holds its target and not its source. */
static void count_entries(const balance *self, const loop_forest *forest, counted_loop *loops)
{
    const cfg *graph = self->graph;
    const adjacency *links = &graph->edges.successors;
    for (uint32_t from = 0; from < graph->edges.node_count; from++) {
        for (uint32_t i = links->starts[from]; i < links->starts[from + 1]; i++) {
            for (uint32_t loop = forest->innermost[links->nodes[i]];
                 loop != NO_INDEX && !loop_forest_holds(forest, loop, from);
                 loop = forest->loops[loop].parent) {
                loops[loop].entries += self->edges[i];
            }
        }
    }
    const node *entry = &self->nodes[graph->entry];
    for (uint32_t loop = forest->innermost[graph->entry]; loop != NO_INDEX;
         loop = forest->loops[loop].parent) {
        loops[loop].entries += entry->in.unknown ? NAN : entry->executions - entry->in.known_sum;
    }
}

void counted_flow_apply(function_code *code, const block_count *blocks)
{
    const cfg *graph = &code->flow.graph;
    const loop_forest *forest = &code->flow.forest;
    uint32_t count = graph->edges.node_count;
    balance self = {graph, memory_new(count, sizeof(node)),
                    memory_new(graph->edges.successors.starts[count] + 1, sizeof(double))};
    for (uint32_t i = 0; i < count; i++) {
        start_block(&self, i, blocks[i]);
    }
    for (unsigned sweeps = 0; sweeps < MOST_SWEEPS && sweep(&self); sweeps++) {
    }
    sum_sides(&self);
    for (uint32_t i = 0; i < graph->code.count; i++) {
        double executions = self.nodes[graph->block_of[i]].executions;
        code->times[i].is_counted = !isnan(executions);
        code->times[i].executions = isnan(executions) ? 0 : executions;
    }
    code->counted_loops = memory_new(forest->count, sizeof(counted_loop));
    for (uint32_t i = 0; i < forest->count; i++) {
        code->counted_loops[i].iterations = self.nodes[forest->loops[i].header].executions;
    }
    count_entries(&self, forest, code->counted_loops);
    free(self.edges);
    free(self.nodes);
}
