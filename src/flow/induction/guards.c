#include "flow/induction/guards.h"

#include "base/memory.h"

static const uint64_t LARGE_CONSTANT = 1 << 24;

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

/* A branch to another function has no edge. */
static bool leaves_function(const cfg *graph, uint32_t block)
{
    uint32_t last = cfg_last(graph, block);
    return last != NO_INDEX && graph->code.items[last].control == CONTROL_BRANCH &&
           listing_branch_target(&graph->code, last) == NO_INDEX;
}

typedef struct {
    uint32_t block;
    bool diverts; /* its other way can lead to a loop */
} guard;

typedef ARRAY(guard) guard_list;

/* A new array that marks the blocks that lead to a loop just inside `around`, other than `own`. */
static bool *find_ways_to_loops(const function_flow *flow, uint32_t own, uint32_t around,
                                uint32_t stop)
{
    bool *leads_there = memory_new(flow->graph.blocks.count, sizeof *leads_there);
    index_list found = {0};
    for (uint32_t i = 0; own != NO_INDEX && i < flow->forest.count; i++) {
        if (i != own && flow->forest.loops[i].parent == around) {
            leads_there[flow->forest.loops[i].header] = true;
            ARRAY_PUSH(&found, flow->forest.loops[i].header);
        }
    }
    walk_back(&flow->graph, stop, leads_there, &found);
    ARRAY_FREE(&found);
    return leads_there;
}

/* The branches that can skip `target`. `own` is the loop that it heads, or NO_INDEX. */
static guard_list find_guards(const guard_inputs *inputs, uint32_t target, uint32_t own,
                              uint32_t around)
{
    const cfg *graph = &inputs->values->flow->graph;
    const loop_forest *forest = &inputs->values->flow->forest;
    uint32_t stop = around == NO_INDEX ? NO_INDEX : forest->loops[around].header;
    bool *leads_to_loop = find_ways_to_loops(inputs->values->flow, own, around, stop);
    bool *leads_there = memory_new(graph->blocks.count, sizeof *leads_there);
    index_list before = {0};
    ARRAY_PUSH(&before, target);
    leads_there[target] = true;
    walk_back(graph, stop, leads_there, &before);
    guard_list guards = {0};
    for (size_t i = 1; i < before.count; i++) {
        uint32_t from = before.items[i];
        if (!inputs->values->blocks[from].state ||
            (own != NO_INDEX && loop_forest_holds(forest, own, from))) {
            continue;
        }
        if (around == NO_INDEX && leaves_function(graph, from)) {
            ARRAY_PUSH(&guards, (guard){from, false});
        }
        node_span next = digraph_successors(&graph->edges, from);
        for (uint32_t j = 0; j < next.count; j++) {
            uint32_t to = next.items[j];
            bool goes_on =
                around == NO_INDEX ? inputs->returns[to] : loop_forest_holds(forest, around, to);
            if (goes_on && (to == stop || !leads_there[to])) {
                ARRAY_PUSH(&guards, (guard){from, to != stop && leads_to_loop[to]});
            }
        }
    }
    ARRAY_FREE(&before);
    free(leads_there);
    free(leads_to_loop);
    return guards;
}

/* A jump table's junction goes by the jump before it. */
static value_origin origin_of_test(const guard_inputs *inputs, uint32_t block)
{
    const function_values *values = inputs->values;
    node_span before = digraph_predecessors(&values->flow->graph.edges, block);
    uint32_t test = values->blocks[block].test;
    if (test == NO_INDEX && before.count == 1 && values->blocks[before.items[0]].state) {
        test = values->blocks[before.items[0]].test;
    }
    if (test == NO_INDEX || test == VALUE_JUNK) {
        return (value_origin){UINT64_MAX, .following = UINT64_MAX, .sources = UINT64_MAX};
    }
    linear form = function_values_form(values, test);
    value_origin origin = origins_of(inputs->origins, form);
    /* Compilers test `i % 3` by a product that overflows, against a third of the range. */
    bool overflows = form.constant + LARGE_CONSTANT > 2 * LARGE_CONSTANT;
    origin.masks |= overflows ? UINT64_MAX : 0;
    origin.deep_arguments |= overflows ? origin.arguments : 0;
    return origin;
}

static void add_flags(const guard_inputs *inputs, uint32_t around, value_origin test,
                      guard_facts *facts)
{
    test.words &= ~inputs->sizes.words;
    uint8_t level = origin_load_level(&inputs->values->flow->forest, around, test);
    facts->flag_level = level > facts->flag_level ? level : facts->flag_level;
    facts->flag_arguments |= (uint16_t)(test.arguments & ~inputs->sizes.arguments);
}

/* Samples show in which iterations of `around` a branch lets its target run, but not how that moves
 * with the loops further out, as in `if (k <= i)`. What a loop's `bound` moves with is exempt:
 * there the branch only tests for no iterations. */
static void add_guard(const guard_inputs *inputs, uint32_t around, value_origin test,
                      value_origin bound, bool is_version, guard_facts *facts)
{
    bool varies = around != NO_INDEX && test.varying & origin_bit(around);
    guard_grade grade = is_version ? GUARD_VERSION : varies ? GUARD_RANGE : GUARD_FIXED;
    facts->grade = grade > facts->grade ? grade : facts->grade;
    if (!is_version) {
        uint64_t further = test.varying & ~origin_bit(around) & ~bound.varying;
        uint8_t depth = origin_depth(&inputs->values->flow->forest, around,
                                     test.following | (test.masks ? test.varying : further));
        facts->unsafe_depth = depth > facts->unsafe_depth ? depth : facts->unsafe_depth;
        facts->arguments |= (uint32_t)test.arguments;
        uint64_t from_callers = around == NO_INDEX ? 0 : test.arguments & ~bound.arguments;
        facts->deep_arguments |= (uint32_t)(test.deep_arguments | from_callers);
    }
}

/* Of the registers that the accesses of some blocks go by, as the loop's header has them.
 * `is_steady` leaves out those that follow data in the loop, as a scratch register may. */
static value_origin origin_of_addresses(const guard_inputs *inputs, uint32_t loop, node_span blocks,
                                        bool is_steady)
{
    const function_values *values = inputs->values;
    const function_flow *flow = values->flow;
    uint32_t used = 0;
    for (uint32_t i = 0; i < blocks.count; i++) {
        cfg_block span = flow->graph.blocks.items[blocks.items[i]];
        for (uint32_t j = span.first; j < span.first + span.count; j++) {
            address_form address = listing_effect(&flow->graph.code, j).inputs.accessed.form;
            used |= register_bit(address.base) | register_bit(address.index);
        }
    }
    value_origin whole = {0};
    const uint32_t *state = values->blocks[flow->forest.loops[loop].header].state;
    for (; state && used; used &= used - 1) {
        linear form = function_values_form(values, state[__builtin_ctz(used)]);
        value_origin part = origins_of(inputs->origins, form);
        if (!is_steady || !(part.following & origin_bit(loop))) {
            origin_include(&whole, part);
        }
    }
    return whole;
}

/* A failed assertion does not count, unless the function never returns anyway. */
static bool ends_a_loop(const guard_inputs *inputs, uint32_t block)
{
    const function_flow *flow = inputs->values->flow;
    uint32_t loop = flow->forest.innermost[block];
    node_span next = digraph_successors(&flow->graph.edges, block);
    bool ends = false;
    for (uint32_t i = 0; loop != NO_INDEX && i < next.count; i++) {
        ends |= !loop_forest_holds(&flow->forest, loop, next.items[i]) &&
                inputs->returns[next.items[i]] == inputs->returns[block];
    }
    return ends;
}

value_origin guards_find_sizes(const guard_inputs *inputs)
{
    const function_flow *flow = inputs->values->flow;
    value_origin sizes = {0};
    value_origin others = {0};
    for (uint32_t block = 0; block < flow->graph.blocks.count; block++) {
        const value_block *branch = &inputs->values->blocks[block];
        if (branch->state && branch->test != NO_INDEX) {
            origin_include(ends_a_loop(inputs, block) ? &sizes : &others,
                           origin_of_test(inputs, block));
        }
    }
    /* Addresses take decoding, so they are looked at only while a test is in doubt. */
    for (uint32_t loop = 0; loop < flow->forest.count &&
                            (others.words & ~sizes.words || others.arguments & ~sizes.arguments);
         loop++) {
        origin_include(&sizes, origin_of_addresses(
                                   inputs, loop, loop_forest_own_nodes(&flow->forest, loop), true));
    }
    return sizes;
}

/* Data that gives a loop's count, or only one of its addresses, may choose it in any iteration. */
static bool may_test_overlap(value_origin test, value_origin bound)
{
    uint64_t plain_arguments = test.arguments & ~test.deep_arguments;
    return (test.sources & ~bound.sources || plain_arguments & ~bound.arguments) &&
           (test.sources & (test.sources - 1) || plain_arguments);
}

/* Compilers test a vector loop's pointers for overlap, and its count for being large enough. */
guard_facts guards_of_loop(const guard_inputs *inputs, uint32_t loop, value_origin bound)
{
    const function_flow *flow = inputs->values->flow;
    const forest_loop *shape = &flow->forest.loops[loop];
    guard_list guards = find_guards(inputs, shape->header, loop, shape->parent);
    guard_facts facts = {0};
    if (guards.count == 0) {
        return facts;
    }
    value_origin inside =
        origin_of_addresses(inputs, loop, loop_forest_own_nodes(&flow->forest, loop), false);
    /* The load of a factor such as `a[i][k]` is moved out of the loop, once its address is known
     * not to overlap with the loop's own. */
    value_origin hoisted = origin_of_addresses(
        inputs, loop, digraph_predecessors(&flow->graph.edges, shape->header), false);
    for (size_t i = 0; i < guards.count; i++) {
        value_origin test = origin_of_test(inputs, guards.items[i].block);
        value_origin own = inside;
        origin_include(&own, bound);
        if (test.sources & inside.sources) {
            origin_include(&own, hoisted);
        }
        test.masks &= ~own.masks;
        bool is_version = guards.items[i].diverts && !test.masks &&
                          (test.sources || test.arguments) && !(test.sources & ~own.sources) &&
                          !(test.arguments & ~own.arguments) &&
                          (!test.following || may_test_overlap(test, bound));
        add_guard(inputs, shape->parent, test, bound, is_version, &facts);
        if (!is_version) {
            add_flags(inputs, shape->parent, test, &facts);
        }
    }
    ARRAY_FREE(&guards);
    return facts;
}

guard_facts guards_of_call(const guard_inputs *inputs, uint32_t block, const value_origin *callee)
{
    uint32_t around = inputs->values->flow->forest.innermost[block];
    guard_list guards = find_guards(inputs, block, NO_INDEX, around);
    guard_facts facts = {0};
    for (size_t i = 0; i < guards.count; i++) {
        value_origin test = origin_of_test(inputs, guards.items[i].block);
        add_guard(inputs, around, test, (value_origin){0}, false, &facts);
        add_flags(inputs, around, test, &facts);
    }
    if (callee) {
        value_origin target = *callee;
        target.following |= target.varying;
        target.deep_arguments |= target.arguments;
        add_guard(inputs, around, target, (value_origin){0}, false, &facts);
    }
    ARRAY_FREE(&guards);
    return facts;
}

block_frequency guards_frequency(const guard_inputs *inputs, uint32_t block)
{
    uint32_t around = inputs->values->flow->forest.innermost[block];
    guard_list guards = find_guards(inputs, block, NO_INDEX, around);
    bool is_steady = true;
    for (size_t i = 0; is_steady && i < guards.count; i++) {
        value_origin test = origin_of_test(inputs, guards.items[i].block);
        bool is_equality =
            inputs->values->blocks[guards.items[i].block].relation <= RELATION_UNEQUAL;
        is_steady =
            !(test.varying & origin_bit(around)) || (is_equality && !test.following && !test.masks);
    }
    block_frequency guarded = is_steady ? BLOCK_RUNS_STEADILY : BLOCK_RUNS_AT_TIMES;
    block_frequency frequency = guards.count ? guarded : BLOCK_RUNS_ALWAYS;
    ARRAY_FREE(&guards);
    return frequency;
}
