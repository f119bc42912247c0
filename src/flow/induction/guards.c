#include "flow/induction/guards.h"

#include "base/memory.h"

/* Marks all that leads to the blocks of `found` without passing `stop`, and appends it. */
static void walk_back(const cfg *graph, uint32_t stop, bool *is_found, index_list *found)
{
    for (size_t i = 0; i < found->count; i++) {
        node_span before = digraph_predecessors(&graph->edges, found->items[i]);
        for (uint32_t j = 0; found->items[i] != stop && j < before.count; j++) {
            if (!is_found[before.items[j]]) {
                is_found[before.items[j]] = true;
                ARRAY_PUSH(found, before.items[j]);
            }
        }
    }
}

bool *guards_find_returns(const cfg *graph)
{
    bool *returns = memory_new(graph->blocks.count, sizeof *returns);
    index_list found = {0};
    for (uint32_t block = 0; block < graph->blocks.count; block++) {
        uint32_t last = cfg_last(graph, block);
        if (last != NO_INDEX && digraph_successors(&graph->edges, block).count == 0 &&
            !graph->never_returns[last] && graph->code.items[last].control != CONTROL_TRAP) {
            returns[block] = true;
            ARRAY_PUSH(&found, block);
        }
    }
    walk_back(graph, NO_INDEX, returns, &found);
    ARRAY_FREE(&found);
    return returns;
}

static guard_grade grade_of(const guard_inputs *inputs, uint32_t block, value_origin bound)
{
    uint32_t test = inputs->values->blocks[block].test;
    if (test == NO_INDEX) {
        return GUARD_DATA;
    }
    value_origin origin = origins_of(inputs->origins, function_values_form(inputs->values, test));
    if (origin.is_data || origin.cyclic & ~bound.cyclic) {
        return GUARD_DATA;
    }
    return origin.external & ~bound.external ? GUARD_EXTERNAL : GUARD_COUNTED;
}

/* A branch to another function has no edge. */
static bool leaves_function(const cfg *graph, uint32_t block)
{
    uint32_t last = cfg_last(graph, block);
    return last != NO_INDEX && graph->code.items[last].control == CONTROL_BRANCH &&
           listing_branch_target(&graph->code, last) == NO_INDEX;
}

/* The blocks whose branches can skip `target`. `own` is the loop that it heads, or NO_INDEX. */
static index_list find_guards(const guard_inputs *inputs, uint32_t target, uint32_t own,
                              uint32_t around)
{
    const cfg *graph = &inputs->values->flow->graph;
    const loop_forest *forest = &inputs->values->flow->forest;
    uint32_t stop = around == NO_INDEX ? NO_INDEX : forest->loops[around].header;
    bool *leads_there = memory_new(graph->blocks.count, sizeof *leads_there);
    index_list before = {0};
    ARRAY_PUSH(&before, target);
    leads_there[target] = true;
    walk_back(graph, stop, leads_there, &before);
    index_list guards = {0};
    for (size_t i = 1; i < before.count; i++) {
        uint32_t from = before.items[i];
        if (!inputs->values->blocks[from].state ||
            (own != NO_INDEX && loop_forest_holds(forest, own, from))) {
            continue;
        }
        bool can_skip = around == NO_INDEX && leaves_function(graph, from);
        node_span next = digraph_successors(&graph->edges, from);
        for (uint32_t j = 0; j < next.count; j++) {
            uint32_t to = next.items[j];
            bool goes_on =
                around == NO_INDEX ? inputs->returns[to] : loop_forest_holds(forest, around, to);
            can_skip |= goes_on && (to == stop || !leads_there[to]);
        }
        if (can_skip) {
            ARRAY_PUSH(&guards, from);
        }
    }
    ARRAY_FREE(&before);
    free(leads_there);
    return guards;
}

/* Frees `guards`. */
static guard_grade worst_of(const guard_inputs *inputs, index_list guards, value_origin bound)
{
    guard_grade worst = GUARD_NONE;
    for (size_t i = 0; i < guards.count; i++) {
        guard_grade grade = grade_of(inputs, guards.items[i], bound);
        worst = grade > worst ? grade : worst;
    }
    ARRAY_FREE(&guards);
    return worst;
}

static index_list guards_in_own_loop(const guard_inputs *inputs, uint32_t block)
{
    return find_guards(inputs, block, NO_INDEX, inputs->values->flow->forest.innermost[block]);
}

guard_grade guards_of_loop(const guard_inputs *inputs, uint32_t loop, value_origin bound)
{
    const forest_loop *shape = &inputs->values->flow->forest.loops[loop];
    return worst_of(inputs, find_guards(inputs, shape->header, loop, shape->parent), bound);
}

guard_grade guards_of_block(const guard_inputs *inputs, uint32_t block)
{
    return worst_of(inputs, guards_in_own_loop(inputs, block), (value_origin){0});
}

bool guards_are_steady(const guard_inputs *inputs, uint32_t block)
{
    index_list guards = guards_in_own_loop(inputs, block);
    bool is_steady = true;
    for (size_t i = 0; is_steady && i < guards.count; i++) {
        const value_block *guard = &inputs->values->blocks[guards.items[i]];
        is_steady = grade_of(inputs, guards.items[i], (value_origin){0}) != GUARD_DATA &&
                    (guard->relation <= RELATION_UNEQUAL ||
                     !origins_of(inputs->origins, function_values_form(inputs->values, guard->test))
                          .varies);
    }
    ARRAY_FREE(&guards);
    return is_steady;
}
