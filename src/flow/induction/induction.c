#include "flow/induction/induction.h"

#include "base/memory.h"
#include "flow/induction/counters.h"

/* No mark is larger, which rules out addresses and overflow. */
static const int64_t LARGEST_MARK = INT64_C(1) << 42;

typedef struct {
    bool is_known;
    loop_counters counted;
    loop_gauge gauge; /* without recipes */
} loop_facts;

struct function_induction {
    function_flow flow;
    function_values values;
    dominators tree;
    value_origin *origins;
    bool *returns;
    loop_facts *loops;
};

function_induction *induction_new(binary *module, const binary_function *function,
                                  no_return_cache *cache)
{
    function_induction *found = memory_new(1, sizeof *found);
    found->flow = function_flow_build(module, function, cache);
    const cfg *graph = &found->flow.graph;
    if (graph->code.undecoded_bytes || !function_values_find(&found->flow, &found->values)) {
        function_flow_free(&found->flow);
        free(found);
        return NULL;
    }
    found->tree = dominators_build(&graph->edges, graph->entry);
    found->origins = origins_find(&found->values, &found->tree);
    ARRAY_FREE(&found->values.feeds);
    found->returns = guards_find_returns(graph);
    found->loops = memory_new(found->flow.forest.count, sizeof *found->loops);
    return found;
}

void induction_free(function_induction *found)
{
    if (!found) {
        return;
    }
    for (uint32_t i = 0; i < found->flow.forest.count; i++) {
        ARRAY_FREE(&found->loops[i].counted.counters);
    }
    free(found->loops);
    free(found->returns);
    free(found->origins);
    dominators_free(&found->tree);
    function_values_free(&found->values);
    function_flow_free(&found->flow);
    free(found);
}

size_t induction_bytes(const function_induction *found)
{
    enum { PER_INSTRUCTION = 48, PER_BLOCK = 100, PER_VALUE = 320 };
    const function_values *values = &found->values;
    return (size_t)found->flow.graph.code.count * PER_INSTRUCTION +
           found->flow.graph.blocks.count * (PER_BLOCK + values->place_count * sizeof(uint32_t)) +
           values->table.forms.count * PER_VALUE;
}

/* Those of the header, and of the blocks that every way round passes. */
static uint32_t count_certain_instructions(const function_induction *found, uint32_t loop)
{
    const cfg *graph = &found->flow.graph;
    const loop_forest *forest = &found->flow.forest;
    node_span latches = digraph_predecessors(&graph->edges, forest->loops[loop].header);
    node_span own = loop_forest_own_nodes(forest, loop);
    uint32_t count = 0;
    for (uint32_t i = 0; i < own.count; i++) {
        bool is_certain = true;
        for (uint32_t j = 0; j < latches.count; j++) {
            is_certain &= !loop_forest_holds(forest, loop, latches.items[j]) ||
                          dominates(&found->tree, own.items[i], latches.items[j]);
        }
        count += is_certain ? graph->blocks.items[own.items[i]].count : 0;
    }
    return count;
}

/* As function_loops names it; 0 for a loop with no instructions of its own. */
static elf_address header_of(const function_flow *flow, uint32_t loop)
{
    uint32_t block = flow->forest.loops[loop].header;
    node_span own = loop_forest_own_nodes(&flow->forest, loop);
    if (own.count &&
        (flow->forest.innermost[block] != loop || !flow->graph.blocks.items[block].count)) {
        block = own.items[0];
    }
    return own.count && flow->graph.blocks.items[block].count ? cfg_range(&flow->graph, block).start
                                                              : 0;
}

static guard_inputs guard_inputs_of(const function_induction *found)
{
    return (guard_inputs){&found->values, found->origins, found->returns};
}

static const loop_facts *facts_of(function_induction *found, uint32_t loop)
{
    loop_facts *facts = &found->loops[loop];
    if (!facts->is_known) {
        guard_inputs inputs = guard_inputs_of(found);
        facts->is_known = true;
        facts->counted =
            loop_counters_find(&found->values, found->origins, &found->tree, found->returns, loop);
        facts->gauge = (loop_gauge){.header = header_of(&found->flow, loop),
                                    .instructions = count_certain_instructions(found, loop),
                                    .guard = guards_of_loop(&inputs, loop, facts->counted.origin),
                                    .goes_on = facts->counted.goes_on,
                                    .tests_first = facts->counted.tests_first};
    }
    return facts;
}

/* The first way that works is kept. */
static void offer(const function_values *values, const uint32_t *state, linear distance,
                  linear step, mark_kind kind, loop_gauge *gauge)
{
    if (!gauge->marks[kind].step.divisor) {
        gauge->marks[kind].distance = recipe_find(values, state, distance);
        if (gauge->marks[kind].distance.divisor) {
            gauge->marks[kind].step = recipe_find(values, state, step);
        }
    }
}

static loop_gauge gauge_at(function_induction *found, uint32_t loop, const uint32_t *state)
{
    const loop_facts *facts = facts_of(found, loop);
    const loop_counters *counted = &facts->counted;
    loop_gauge gauge = facts->gauge;
    if (counted->goes_on != RELATION_OTHER) {
        offer(&found->values, state, counted->test, counted->test_step, MARK_LEFT, &gauge);
    }
    for (size_t i = 0; i < counted->counters.count; i++) {
        const loop_counter *counter = &counted->counters.items[i];
        linear now = linear_atom(counter->atom);
        offer(&found->values, state, linear_subtract(now, counter->start), counter->step, MARK_DONE,
              &gauge);
        if (i == 0 && counter->step.count == 0 &&
            counter->step.constant * counter->step.constant == 1) {
            offer(&found->values, state, now, counter->step, MARK_COUNT, &gauge);
        }
    }
    return gauge;
}

static bool arguments_vary(function_induction *found, uint32_t call)
{
    bool is_arm = binary_isa(found->flow.graph.code.module) == ISA_AARCH64;
    uint32_t state[VALUE_PLACE_LIMIT];
    function_values_at(&found->values, call, false, state);
    /* Only the registers that the call's own block sets are taken for arguments. */
    uint32_t set = 0;
    const cfg *graph = &found->flow.graph;
    for (uint32_t i = graph->blocks.items[graph->block_of[call]].first; i < call; i++) {
        set = instruction_is_call(&graph->code.items[i])
                  ? 0
                  : set | listing_effect(&graph->code, i).written;
    }
    bool varies = false;
    for (uint32_t left = set & (is_arm ? 0xff : 0x3c6); left; left &= left - 1) {
        linear form = function_values_form(&found->values, state[__builtin_ctz(left)]);
        varies |= origins_of(found->origins, form).varies;
    }
    return varies;
}

bool induction_plan(function_induction *found, elf_address address, loop_gauges *gauges,
                    call_facts *call)
{
    const cfg *graph = &found->flow.graph;
    const loop_forest *forest = &found->flow.forest;
    uint32_t index = listing_landing(&graph->code, address);
    uint32_t state[VALUE_PLACE_LIMIT];
    if (index == NO_INDEX || (call && !instruction_is_call(&graph->code.items[index])) ||
        !function_values_at(&found->values, index, call != NULL, state)) {
        return false;
    }
    uint32_t block = graph->block_of[index];
    index_list around = {0};
    for (uint32_t loop = forest->innermost[block]; loop != NO_INDEX;
         loop = forest->loops[loop].parent) {
        ARRAY_PUSH(&around, loop);
    }
    while (around.count) {
        ARRAY_PUSH(gauges, gauge_at(found, around.items[--around.count], state));
    }
    ARRAY_FREE(&around);
    if (call) {
        guard_inputs inputs = guard_inputs_of(found);
        *call = (call_facts){guards_of_block(&inputs, block), arguments_vary(found, index)};
    }
    return true;
}

bool induction_is_steady(const function_induction *found, elf_address address)
{
    uint32_t index = listing_landing(&found->flow.graph.code, address);
    guard_inputs inputs = guard_inputs_of(found);
    return index != NO_INDEX && guards_are_steady(&inputs, found->flow.graph.block_of[index]);
}

/* How often the test, which is `value` now and grows by `step`, will still let the loop go on.
 * Negative if it never ends. */
static int64_t count_left(branch_relation goes_on, int64_t value, int64_t step)
{
    if (goes_on == RELATION_UNEQUAL) {
        return value % step ? -1 : -value / step;
    }
    bool is_below = goes_on == RELATION_LESS || goes_on == RELATION_LESS_OR_EQUAL;
    if (goes_on == RELATION_EQUAL || is_below != (step > 0)) {
        return -1;
    }
    bool allows_equal = goes_on == RELATION_LESS_OR_EQUAL || goes_on == RELATION_GREATER_OR_EQUAL;
    int64_t stride = is_below ? step : -step;
    int64_t room = (is_below ? -value : value) + allows_equal;
    return room > 0 ? (room + stride - 1) / stride : 0;
}

static bool is_modest(int64_t number)
{
    return number > -LARGEST_MARK && number < LARGEST_MARK;
}

loop_reading loop_gauge_read(const loop_gauge *gauge, const recipe_source *source)
{
    loop_reading reading = {0};
    for (mark_kind kind = 0; kind < MARK_KIND_COUNT; kind++) {
        int64_t distance = 0;
        int64_t step = 0;
        if (!recipe_follow(&gauge->marks[kind].step, source, &step) || step == 0 ||
            !recipe_follow(&gauge->marks[kind].distance, source, &distance) ||
            !is_modest(distance) || !is_modest(step)) {
            continue;
        }
        int64_t count = kind == MARK_LEFT ? count_left(gauge->goes_on, distance, step)
                        : distance % step ? -1
                                          : distance / step;
        if (count >= 0 || kind == MARK_COUNT) {
            reading.marks[kind] = kind == MARK_LEFT ? -count : count;
            reading.known |= (uint8_t)(1U << kind);
        }
    }
    return reading;
}
