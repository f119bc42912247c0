#include "flow/induction/counters.h"

/* An instruction of a nested loop, or a call, outweighs one of the loop's own. */
enum { NESTED_WEIGHT = 20, CALL_WEIGHT = 100 };

static bool is_set_in(const function_values *values, uint32_t loop, uint32_t number)
{
    const value_atom *atom = &values->atoms.items[number];
    bool is_on_arrival = (atom->kind == ATOM_JOIN || atom->kind == ATOM_LEFT) &&
                         atom->block == values->flow->forest.loops[loop].header;
    return atom->kind != ATOM_ENTRY && !is_on_arrival &&
           loop_forest_holds(&values->flow->forest, loop, atom->block);
}

static bool is_invariant(const function_values *values, uint32_t loop, const linear *form)
{
    bool holds = !form->is_lost;
    for (unsigned i = 0; i < form->count; i++) {
        holds &= !is_set_in(values, loop, form->atoms[i]);
    }
    return holds;
}

static bool is_zero(const linear *form)
{
    return form->count == 0 && form->constant == 0;
}

static void find_counters(const function_values *values, uint32_t loop, loop_counters *found)
{
    const forest_loop *shape = &values->flow->forest.loops[loop];
    const value_block *head = &values->blocks[shape->header];
    for (uint32_t place = 0; head->first && !shape->is_irreducible && place < values->place_count;
         place++) {
        if (place == VALUE_FLAGS || head->state[place] == head->first[place] ||
            head->again[place] == NO_INDEX) {
            continue;
        }
        linear now = function_values_form(values, head->state[place]);
        linear step = linear_subtract(function_values_form(values, head->again[place]), now);
        if (is_invariant(values, loop, &step) && !is_zero(&step)) {
            ARRAY_PUSH(&found->counters,
                       (loop_counter){now.atoms[0],
                                      function_values_form(values, head->first[place]), step});
        }
    }
}

/* By how much a sum of counters and invariants moves in an iteration. Lost for any other sum. */
static linear step_of(const function_values *values, uint32_t loop, const loop_counters *found,
                      linear form)
{
    linear step = linear_constant(0);
    for (size_t i = 0; i < found->counters.count; i++) {
        const loop_counter *counter = &found->counters.items[i];
        uint64_t factor = linear_factor(&form, counter->atom);
        step = linear_add(step, factor, counter->step);
        form = linear_add(form, -factor, linear_atom(counter->atom));
    }
    step.is_lost |= !is_invariant(values, loop, &form);
    return step;
}

static linear at_start(const loop_counters *found, linear form)
{
    linear first = form;
    for (size_t i = 0; i < found->counters.count; i++) {
        const loop_counter *counter = &found->counters.items[i];
        first = linear_add(first, -linear_factor(&form, counter->atom),
                           linear_subtract(linear_atom(counter->atom), counter->start));
    }
    return first;
}

static bool precedes_work(const function_flow *flow, const dominators *tree, uint32_t loop,
                          uint32_t exit)
{
    node_span blocks = loop_forest_all_nodes(&flow->forest, loop);
    int64_t balance = 0;
    for (uint32_t i = 0; i < blocks.count; i++) {
        uint32_t block = blocks.items[i];
        cfg_block span = flow->graph.blocks.items[block];
        int64_t weight = 0;
        for (uint32_t j = span.first; j < span.first + span.count; j++) {
            weight += instruction_is_call(&flow->graph.code.items[j]) ? CALL_WEIGHT : 1;
        }
        weight *= flow->forest.innermost[block] == loop ? 1 : NESTED_WEIGHT;
        balance += block != exit && dominates(tree, exit, block) ? weight : -weight;
    }
    return balance > 0;
}

static bool has_call(const cfg *graph, uint32_t block)
{
    cfg_block span = graph->blocks.items[block];
    bool found = false;
    for (uint32_t i = span.first; i < span.first + span.count; i++) {
        found |= instruction_is_call(&graph->code.items[i]);
    }
    return found;
}

/* RELATION_OTHER unless `to` is reached from a branch. */
static branch_relation relation_for_staying(const function_values *values, uint32_t from,
                                            uint32_t to)
{
    const cfg *graph = &values->flow->graph;
    branch_relation taken = values->blocks[from].relation;
    if (taken == RELATION_OTHER) {
        return taken;
    }
    uint32_t target = listing_branch_target(&graph->code, cfg_last(graph, from));
    return target != NO_INDEX && graph->block_of[target] == to ? taken ^ 1 : taken;
}

loop_counters loop_counters_find(const function_values *values, const value_origin *origins,
                                 const dominators *tree, const bool *returns, uint32_t loop)
{
    const function_flow *flow = values->flow;
    loop_counters found = {.goes_on = RELATION_OTHER};
    find_counters(values, loop, &found);
    /* In a function that never returns, as a main program may not, every way out counts. */
    bool may_skip = returns[flow->forest.loops[loop].header];
    uint32_t test = NO_INDEX;
    bool is_sure = true;
    node_span blocks = loop_forest_all_nodes(&flow->forest, loop);
    for (uint32_t i = 0; i < blocks.count; i++) {
        uint32_t from = blocks.items[i];
        const value_block *block = &values->blocks[from];
        node_span next = digraph_successors(&flow->graph.edges, from);
        found.may_break_off |= has_call(&flow->graph, from);
        for (uint32_t j = 0; block->state && j < next.count; j++) {
            uint32_t to = next.items[j];
            if (loop_forest_holds(&flow->forest, loop, to)) {
                continue;
            }
            if (may_skip && !returns[to]) {
                found.may_break_off = true;
                continue;
            }
            branch_relation stays = relation_for_staying(values, from, to);
            is_sure &= block->test != NO_INDEX &&
                       (test == NO_INDEX || (block->test == test && stays == found.goes_on));
            if (block->test != NO_INDEX) {
                found.tests_first = test == NO_INDEX && precedes_work(flow, tree, loop, from);
                found.test = function_values_form(values, test = block->test);
                found.goes_on = stays;
                origin_include(&found.origin, origins_of(origins, found.test));
            }
        }
    }
    found.test_step = step_of(values, loop, &found, found.test);
    found.first_test = at_start(&found, found.test);
    if (!is_sure || found.test_step.is_lost || is_zero(&found.test_step)) {
        found.goes_on = RELATION_OTHER;
    }
    return found;
}
