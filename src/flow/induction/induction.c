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
    value_origin sizes;
    loop_facts *loops;
};

static guard_inputs guard_inputs_of(const function_induction *found)
{
    return (guard_inputs){&found->values, found->origins, found->returns, found->sizes};
}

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
    guard_inputs inputs = guard_inputs_of(found);
    found->sizes = guards_find_sizes(&inputs);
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
    enum { PER_INSTRUCTION = 56, PER_BLOCK = 100, PER_VALUE = 320 };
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

static void judge_length(const function_induction *found, uint32_t loop, loop_facts *facts)
{
    const loop_counters *counted = &facts->counted;
    const loop_forest *forest = &found->flow.forest;
    value_origin length = counted->goes_on == RELATION_OTHER || counted->first_test.is_lost
                              ? counted->origin
                              : origins_of(found->origins, counted->first_test);
    uint64_t own = origin_bit(loop);
    facts->gauge.length_depth =
        origin_depth(forest, loop, (length.following & own) | (length.varying & ~own));
    facts->gauge.length_arguments = (uint16_t)length.arguments;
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
                                    .tests_first = facts->counted.tests_first,
                                    .may_break_off = facts->counted.may_break_off};
        judge_length(found, loop, facts);
    }
    return facts;
}

/* The first way that works is kept. */
static void offer(const function_values *values, const uint32_t *state, linear distance,
                  linear step, recipe_ratio *ratio)
{
    if (!ratio->step.divisor) {
        ratio->distance = recipe_find(values, state, distance);
        ratio->step = ratio->distance.divisor ? recipe_find(values, state, step) : ratio->step;
    }
}

/* The trip count may be known where the counter is not: a leaf function spills below the stack
 * pointer, and a sample has no copy of that. */
static loop_gauge gauge_at(function_induction *found, uint32_t loop, const uint32_t *state)
{
    const function_values *values = &found->values;
    const loop_facts *facts = facts_of(found, loop);
    const loop_counters *counted = &facts->counted;
    loop_gauge gauge = facts->gauge;
    for (size_t i = 0; i < counted->counters.count; i++) {
        const loop_counter *counter = &counted->counters.items[i];
        linear now = linear_atom(counter->atom);
        linear done = linear_subtract(now, counter->start);
        offer(values, state, done, counter->step, &gauge.marks[MARK_DONE]);
        if (i == 0 && counter->step.count == 0 &&
            counter->step.constant * counter->step.constant == 1) {
            offer(values, state, now, counter->step, &gauge.marks[MARK_COUNT]);
        }
    }
    if (counted->goes_on != RELATION_OTHER) {
        offer(values, state, counted->test, counted->test_step, &gauge.marks[MARK_LEFT]);
        offer(values, state, counted->first_test, counted->test_step, &gauge.first_test);
    }
    return gauge;
}

static value_origin origin_of_register(const function_induction *found, const uint32_t *state,
                                       register_id id)
{
    return id == REGISTER_NONE
               ? (value_origin){0}
               : origins_of(found->origins, function_values_form(&found->values, state[id]));
}

static call_facts describe_call(function_induction *found, uint32_t index)
{
    const cfg *graph = &found->flow.graph;
    uint32_t block = graph->block_of[index];
    uint32_t state[VALUE_PLACE_LIMIT];
    function_values_at(&found->values, index, false, state);
    operand target = listing_effect(&graph->code, index).source;
    value_origin callee = origin_of_register(found, state, target.form.base);
    origin_include(&callee, origin_of_register(found, state, target.form.index));
    uint32_t slot = function_values_slot(&found->values, state, &target);
    if (slot != NO_INDEX) {
        callee = origins_of(found->origins, function_values_form(&found->values, state[slot]));
    }
    guard_inputs inputs = guard_inputs_of(found);
    bool is_direct = graph->code.items[index].control == CONTROL_CALL;
    call_facts call = {.guard = guards_of_call(&inputs, block, is_direct ? NULL : &callee)};
    const loop_forest *forest = &found->flow.forest;
    for (unsigned id = 0; id < ARGUMENT_REGISTERS; id++) {
        value_origin held = origin_of_register(found, state, (register_id)id);
        call.arguments[id] =
            (argument_facts){origin_depth(forest, forest->innermost[block], held.varying),
                             origin_depth(forest, forest->innermost[block],
                                          held.following | (held.masks ? held.varying : 0)),
                             (uint16_t)held.arguments, (uint16_t)held.deep_arguments,
                             origin_load_level(forest, forest->innermost[block], held)};
    }
    return call;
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
    state[VALUE_FLAGS] = function_values_address(&found->values, address);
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
        *call = describe_call(found, index);
    }
    return true;
}

block_frequency induction_frequency(const function_induction *found, elf_address address)
{
    uint32_t index = listing_landing(&found->flow.graph.code, address);
    guard_inputs inputs = guard_inputs_of(found);
    return index == NO_INDEX ? BLOCK_RUNS_AT_TIMES
                             : guards_frequency(&inputs, found->flow.graph.block_of[index]);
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

/* The whole iterations that a ratio stands for, or with `goes_on` those that its test has left. */
static bool read_ratio(const recipe_ratio *ratio, const recipe_source *source,
                       const branch_relation *goes_on, int64_t *count)
{
    int64_t distance = 0;
    int64_t step = 0;
    if (!recipe_follow(&ratio->step, source, &step) || step == 0 ||
        !recipe_follow(&ratio->distance, source, &distance) || !is_modest(distance) ||
        !is_modest(step)) {
        return false;
    }
    *count = goes_on ? count_left(*goes_on, distance, step) : distance / step;
    return goes_on ? *count >= 0 : distance % step == 0;
}

loop_reading loop_gauge_read(const loop_gauge *gauge, const recipe_source *source)
{
    loop_reading reading = {0};
    for (mark_kind kind = 0; kind < MARK_KIND_COUNT; kind++) {
        int64_t count = 0;
        if (read_ratio(&gauge->marks[kind], source, kind == MARK_LEFT ? &gauge->goes_on : NULL,
                       &count) &&
            (count >= 0 || kind == MARK_COUNT)) {
            reading.marks[kind] = kind == MARK_LEFT ? -count : count;
            reading.known |= (uint8_t)(1U << kind);
        }
    }
    int64_t rounds = reading.marks[MARK_DONE] - reading.marks[MARK_LEFT];
    unsigned both = 1U << MARK_DONE | 1U << MARK_LEFT;
    if ((reading.known & both) == both ||
        read_ratio(&gauge->first_test, source, &gauge->goes_on, &rounds)) {
        reading.trips = rounds + !gauge->tests_first;
    }
    bool is_beyond =
        reading.trips && (reading.marks[MARK_DONE] > rounds || -reading.marks[MARK_LEFT] > rounds);
    return is_beyond ? (loop_reading){0} : reading;
}
