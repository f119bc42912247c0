#include "flow/cfg.h"

#include "base/memory.h"

uint32_t cfg_fall_through(const cfg *graph, uint32_t index)
{
    bool runs_on = instruction_runs_on(&graph->code.items[index]) && !graph->never_returns[index];
    return runs_on ? listing_next(&graph->code, index) : NO_INDEX;
}

static bool *find_targets(const cfg *graph, const cfg_dispatch *dispatch, uint32_t entry)
{
    bool *is_target = memory_new(graph->code.count, sizeof *is_target);
    if (entry != NO_INDEX) {
        is_target[entry] = true;
    }
    for (uint32_t i = 0; i < graph->code.count; i++) {
        uint32_t target = listing_branch_target(&graph->code, i);
        if (target != NO_INDEX) {
            is_target[target] = true;
        }
    }
    for (size_t i = 0; i < dispatch->cases.count; i++) {
        is_target[dispatch->cases.items[i].to] = true;
    }
    return is_target;
}

/* Also lists the edges, as yet between instructions. */
static void split_blocks(cfg *graph, const bool *is_target, edge_list *edges)
{
    const listing *code = &graph->code;
    bool is_entered = false; /* from the instruction before */
    bool in_filler = false;
    for (uint32_t i = 0; i < code->count; i++) {
        bool is_filler = code->items[i].is_padding && !is_entered && !is_target[i];
        bool continues =
            is_entered && !is_target[i] && code->items[i - 1].control != CONTROL_BRANCH;
        if (!continues && !(is_filler && in_filler && listing_next(code, i - 1) == i)) {
            ARRAY_PUSH(&graph->blocks, (cfg_block){i, 0});
            if (is_entered) {
                ARRAY_PUSH(edges, (edge){i - 1, i});
            }
        }
        ARRAY_LAST(&graph->blocks)->count++;
        graph->block_of[i] = (uint32_t)graph->blocks.count - 1;
        uint32_t target = listing_branch_target(code, i);
        if (target != NO_INDEX) {
            ARRAY_PUSH(edges, (edge){i, target});
        }
        in_filler = is_filler;
        is_entered = !is_filler && cfg_fall_through(graph, i) != NO_INDEX;
    }
}

void cfg_connect(cfg *graph, const cfg_dispatch *dispatch)
{
    uint32_t entry = listing_landing(&graph->code, graph->code.function->entry);
    bool *is_target = find_targets(graph, dispatch, entry);
    edge_list edges = {0};
    graph->blocks.count = 0;
    split_blocks(graph, is_target, &edges);
    free(is_target);

    const uint32_t *block_of = graph->block_of;
    for (size_t i = 0; i < edges.count; i++) {
        edges.items[i] = (edge){block_of[edges.items[i].from], block_of[edges.items[i].to]};
    }
    uint32_t junctions = (uint32_t)graph->blocks.count;
    for (uint32_t i = 0; i < dispatch->table_count; i++) {
        ARRAY_PUSH(&graph->blocks, (cfg_block){0, 0});
    }
    for (size_t i = 0; i < dispatch->jumps.count; i++) {
        edge link = dispatch->jumps.items[i];
        ARRAY_PUSH(&edges, (edge){block_of[link.from], junctions + link.to});
    }
    for (size_t i = 0; i < dispatch->cases.count; i++) {
        edge link = dispatch->cases.items[i];
        ARRAY_PUSH(&edges, (edge){junctions + link.from, block_of[link.to]});
    }
    digraph_free(&graph->edges);
    graph->edges = digraph_build((uint32_t)graph->blocks.count, &edges);
    graph->entry = entry == NO_INDEX ? NO_INDEX : block_of[entry];
    ARRAY_FREE(&edges);
}

cfg cfg_build(binary *module, const binary_function *function, no_return_cache *cache)
{
    cfg graph = {.code = listing_decode(module, function)};
    graph.never_returns = no_return_calls(cache, &graph.code);
    graph.block_of = indexes_new(graph.code.count);
    cfg_connect(&graph, &(cfg_dispatch){0});
    return graph;
}

void cfg_free(cfg *graph)
{
    listing_free(&graph->code);
    free(graph->never_returns);
    free(graph->block_of);
    ARRAY_FREE(&graph->blocks);
    digraph_free(&graph->edges);
    *graph = (cfg){0};
}

uint32_t cfg_last(const cfg *graph, uint32_t block)
{
    cfg_block span = graph->blocks.items[block];
    return span.count > 0 ? span.first + span.count - 1 : NO_INDEX;
}

elf_range cfg_range(const cfg *graph, uint32_t block)
{
    const instruction *items = graph->code.items;
    uint32_t last = cfg_last(graph, block);
    uint32_t next = cfg_fall_through(graph, last);
    return (elf_range){items[graph->blocks.items[block].first].address,
                       next == NO_INDEX ? instruction_end(&items[last]) : items[next].address};
}

bool cfg_is_orphan(const cfg *graph, uint32_t block)
{
    cfg_block span = graph->blocks.items[block];
    return span.count > 0 && block != graph->entry && !graph->code.items[span.first].is_padding &&
           digraph_predecessors(&graph->edges, block).count == 0;
}
