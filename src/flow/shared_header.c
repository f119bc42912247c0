#include "flow/shared_header.h"

#include "flow/tracer.h"

enum { MAX_CANDIDATES = 8 };

/* What a conditional branch compares, with values just loaded from the stack traced to there. */
typedef struct {
    operand sides[2];
} loop_test;

typedef struct {
    const cfg *graph;
    const loop_forest *forest;
    tracer trace;
    uint32_t loop;
    uint32_t header;
    uint32_t *marks; /* by block: the number of the last attempt whose inner loop held it */
    uint32_t attempt;
    index_list inner;
} examiner;

static operand origin_of(examiner *state, operand side, uint32_t block, uint32_t before)
{
    for (uint32_t i = before;
         operand_is_register(&side) && i-- > state->graph->blocks.items[block].first;) {
        effect work = tracer_effect(&state->trace, i);
        if (trace_back(&side, &work) != TRACE_UNTOUCHED) {
            return work.kind == EFFECT_ASSIGN && operand_is_stack_slot(&work.source) ? work.source
                                                                                     : side;
        }
    }
    return side;
}

static bool find_test(examiner *state, uint32_t block, loop_test *test)
{
    uint32_t last = cfg_last(state->graph, block);
    if (last == NO_INDEX || state->graph->code.items[last].control != CONTROL_BRANCH) {
        return false;
    }
    for (uint32_t i = last + 1;
         i-- > state->graph->blocks.items[block].first && tracer_spend(&state->trace, 1);) {
        effect work = tracer_effect(&state->trace, i);
        if (work.compares) {
            *test = (loop_test){{origin_of(state, work.tested, block, i),
                                 origin_of(state, work.compared, block, i)}};
            return true;
        }
        if (work.writes_flags) { /* a counter that runs to zero */
            *test = (loop_test){{work.destination, operand_constant(0)}};
            return true;
        }
    }
    return false;
}

/* An unrotated loop has its test in the header, and goes back by a plain jump. */
static bool test_of_latch(examiner *state, uint32_t latch, loop_test *test)
{
    return loop_forest_holds(state->forest, state->loop, latch) &&
           (find_test(state, latch, test) || find_test(state, state->header, test));
}

static bool is_inner(const examiner *state, uint32_t block)
{
    return state->marks[block] == state->attempt;
}

static void add_inner(examiner *state, uint32_t block)
{
    if (!is_inner(state, block) && loop_forest_holds(state->forest, state->loop, block)) {
        state->marks[block] = state->attempt;
        ARRAY_PUSH(&state->inner, block);
    }
}

/* The cycles through `latch` and through the copies of its test that end other branches. */
static void collect_inner(examiner *state, uint32_t latch, const loop_test *test)
{
    state->attempt++;
    state->inner.count = 0;
    add_inner(state, state->header);
    add_inner(state, latch);
    node_span latches = digraph_predecessors(&state->graph->edges, state->header);
    for (uint32_t i = 0; i < latches.count; i++) {
        loop_test other;
        if (find_test(state, latches.items[i], &other) &&
            operand_equal(&other.sides[0], &test->sides[0]) &&
            operand_equal(&other.sides[1], &test->sides[1])) {
            add_inner(state, latches.items[i]);
        }
    }
    for (size_t next = 1; next < state->inner.count; next++) {
        node_span predecessors =
            digraph_predecessors(&state->graph->edges, state->inner.items[next]);
        tracer_spend(&state->trace, 1 + predecessors.count);
        for (uint32_t i = 0; i < predecessors.count; i++) {
            add_inner(state, predecessors.items[i]);
        }
    }
}

static bool inner_exits_stay(const examiner *state)
{
    for (size_t i = 0; i < state->inner.count; i++) {
        node_span successors = digraph_successors(&state->graph->edges, state->inner.items[i]);
        for (uint32_t k = 0; k < successors.count; k++) {
            if (!loop_forest_holds(state->forest, state->loop, successors.items[k])) {
                return false;
            }
        }
    }
    return true;
}

typedef struct {
    unsigned inner_steps;
    unsigned inner_sets;
    unsigned outer_sets;
    unsigned outer_steps;
} place_use;

/* Unoptimised code steps a stack slot by a load, a sum and a store: any store has to count. */
static bool is_step(const effect *work, const operand *place)
{
    const address_form *sum = &work->source.form;
    return work->kind == EFFECT_ADD ||
           (work->kind == EFFECT_ASSIGN && !work->source.is_memory && !place->is_memory &&
            sum->base == place->form.base && (sum->offset != 0 || sum->index != REGISTER_NONE));
}

static place_use use_of(examiner *state, operand place)
{
    place_use use = {0};
    if (!operand_is_register(&place) && !operand_is_stack_slot(&place)) {
        return use;
    }
    node_span blocks = loop_forest_all_nodes(state->forest, state->loop);
    for (uint32_t i = 0; i < blocks.count; i++) {
        cfg_block span = state->graph->blocks.items[blocks.items[i]];
        if (!tracer_spend(&state->trace, 1 + span.count)) {
            return (place_use){0};
        }
        for (uint32_t at = span.first; at < span.first + span.count; at++) {
            effect work = tracer_effect(&state->trace, at);
            operand traced = place;
            if (trace_back(&traced, &work) != TRACE_DEFINED) {
                continue;
            }
            if (is_inner(state, blocks.items[i])) {
                bool steps = is_step(&work, &place) ||
                             (place.is_memory && !operand_is_constant(&work.source));
                *(steps ? &use.inner_steps : &use.inner_sets) += 1;
            } else {
                *(is_step(&work, &place) ? &use.outer_steps : &use.outer_sets) += 1;
            }
        }
    }
    return use;
}

static bool restarts_counter(examiner *state, const loop_test *test)
{
    place_use uses[] = {use_of(state, test->sides[0]), use_of(state, test->sides[1])};
    for (size_t i = 0; i < 2; i++) {
        const place_use *counter = &uses[i];
        const place_use *bound = &uses[1 - i];
        bool bound_moves = bound->inner_sets + bound->inner_steps == 0 &&
                           bound->outer_sets + bound->outer_steps > 0;
        if (counter->inner_steps > 0 && counter->inner_sets == 0 &&
            (counter->outer_sets > 0 || bound_moves)) {
            return true;
        }
    }
    return false;
}

/* On success, the blocks of the inner loop are marked. */
static bool find_inner_loop(examiner *state)
{
    node_span latches = digraph_predecessors(&state->graph->edges, state->header);
    uint32_t back_edges = 0;
    for (uint32_t i = 0; i < latches.count; i++) {
        back_edges += loop_forest_holds(state->forest, state->loop, latches.items[i]);
    }
    uint32_t size = loop_forest_all_nodes(state->forest, state->loop).count;
    for (uint32_t i = 0; back_edges > 1 && i < latches.count && i < MAX_CANDIDATES; i++) {
        loop_test test;
        if (tracer_spend(&state->trace, latches.count) &&
            test_of_latch(state, latches.items[i], &test)) {
            collect_inner(state, latches.items[i], &test);
            if (state->inner.count < size && inner_exits_stay(state) &&
                restarts_counter(state, &test)) {
                return true;
            }
        }
    }
    return false;
}

/* `moved` sends edges, by their two ends, to the new junctions. `added` are the edges from those.
 */
static void rewire(cfg *graph, const index_map *moved, edge_list *added)
{
    for (size_t i = 0; i < added->count; i++) {
        ARRAY_PUSH(&graph->blocks, (cfg_block){0, 0});
        graph->entry = added->items[i].to == graph->entry ? added->items[i].from : graph->entry;
    }
    for (uint32_t from = 0; from < graph->edges.node_count; from++) {
        node_span successors = digraph_successors(&graph->edges, from);
        for (uint32_t i = 0; i < successors.count; i++) {
            uint32_t junction = index_map_get(moved, from, successors.items[i]);
            ARRAY_PUSH(added, (edge){from, junction == NO_INDEX ? successors.items[i] : junction});
        }
    }
    digraph_free(&graph->edges);
    graph->edges = digraph_build((uint32_t)graph->blocks.count, added);
}

bool shared_headers_separate(cfg *graph, const loop_forest *forest)
{
    examiner state = {.graph = graph,
                      .forest = forest,
                      .trace = tracer_new(graph),
                      .marks = indexes_new(graph->blocks.count)};
    index_map moved = {0};
    edge_list added = {0};
    for (state.loop = 0; state.loop < forest->count; state.loop++) {
        state.header = forest->loops[state.loop].header;
        if (forest->loops[state.loop].is_irreducible || !find_inner_loop(&state)) {
            continue;
        }
        uint32_t junction = (uint32_t)(graph->blocks.count + added.count);
        ARRAY_PUSH(&added, (edge){junction, state.header});
        node_span predecessors = digraph_predecessors(&graph->edges, state.header);
        for (uint32_t i = 0; i < predecessors.count; i++) {
            if (!is_inner(&state, predecessors.items[i])) {
                index_map_put(&moved, predecessors.items[i], state.header, junction);
            }
        }
    }
    bool found = added.count > 0;
    if (found) {
        rewire(graph, &moved, &added);
    }
    tracer_free(&state.trace);
    free(state.marks);
    ARRAY_FREE(&state.inner);
    index_map_free(&moved);
    ARRAY_FREE(&added);
    return found;
}
