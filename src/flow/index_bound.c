/* Walks back along every path with the index and, once a range check has been passed, with the
 * checked value. Copies may lie between them, so the bound holds when the two meet. */
#include "flow/index_bound.h"

enum { MAX_PATHS = 4096 };

static const index_bound UNBOUNDED = {UINT64_MAX, false};

typedef struct {
    uint32_t block;
    uint32_t end; /* the instructions of the block before this one are still to be seen */
    operand index;
    branch_condition awaited; /* holds on this path, for flags whose origin is still to be seen */
    bool has_check;
    operand checked;
    uint64_t highest; /* of `checked` */
} path;

static bool is_copy(const effect *work)
{
    return work->kind == EFFECT_ASSIGN &&
           (work->source.is_memory || operand_is_register(&work->source));
}

static void follow_check(path *walk, effect work)
{
    if (walk->has_check) {
        effect made = work;
        trace_step step = trace_back(&walk->checked, &made);
        walk->has_check = step == TRACE_UNTOUCHED || (step == TRACE_DEFINED && is_copy(&made));
        walk->checked = step == TRACE_DEFINED ? made.source : walk->checked;
    }
    if (walk->awaited == CONDITION_OTHER || !work.writes_flags) {
        return;
    }
    if (work.compares && operand_is_constant(&work.compared)) {
        walk->has_check = true;
        walk->checked = work.tested;
        walk->highest = work.compared.form.offset - (walk->awaited == CONDITION_BELOW);
    }
    walk->awaited = CONDITION_OTHER;
}

static index_bound bound_of_definition(const effect *made)
{
    if (made->kind == EFFECT_MASK) {
        return (index_bound){made->mask, false};
    }
    if (made->kind == EFFECT_ASSIGN && operand_is_constant(&made->source)) {
        return (index_bound){made->source.form.offset, false};
    }
    return UNBOUNDED;
}

/* True when the path ends in this block, with `bound` set. */
static bool walk_block(tracer *state, path *walk, index_bound *bound)
{
    *bound = UNBOUNDED;
    for (uint32_t i = walk->end; i-- > state->graph->blocks.items[walk->block].first;) {
        effect work = tracer_effect(state, i);
        follow_check(walk, work);
        trace_step step = tracer_spend(state, 1) ? trace_back(&walk->index, &work) : TRACE_LOST;
        if (step == TRACE_DEFINED && is_copy(&work)) {
            walk->index = work.source;
        } else if (step != TRACE_UNTOUCHED) {
            *bound = step == TRACE_DEFINED ? bound_of_definition(&work) : UNBOUNDED;
            return true;
        }
        if (walk->has_check && operand_equal(&walk->checked, &walk->index)) {
            *bound = (index_bound){walk->highest, true};
            return true;
        }
    }
    return walk->block == state->graph->entry;
}

static path step_into(tracer *state, path walk, uint32_t predecessor)
{
    const cfg *graph = state->graph;
    cfg_block span = graph->blocks.items[predecessor];
    uint32_t last = cfg_last(graph, predecessor);
    if (last != NO_INDEX && graph->code.items[last].control == CONTROL_BRANCH && !walk.has_check) {
        branch_condition taken_if = tracer_effect(state, last).condition;
        bool is_taken = last + 1 != graph->blocks.items[walk.block].first;
        if (taken_if == (is_taken ? CONDITION_BELOW_OR_EQUAL : CONDITION_ABOVE)) {
            walk.awaited = CONDITION_BELOW_OR_EQUAL;
        } else if (taken_if == (is_taken ? CONDITION_BELOW : CONDITION_ABOVE_OR_EQUAL)) {
            walk.awaited = CONDITION_BELOW;
        }
    }
    walk.block = predecessor;
    walk.end = span.first + span.count;
    return walk;
}

/* Paths that reach a block in the same state need one visit. */
static uint64_t state_key(const path *walk)
{
    const address_form *form = &walk->index.form;
    return form->offset << 16 | (uint64_t)form->base << 8 | (uint64_t)walk->awaited << 2 |
           (uint64_t)walk->has_check << 1 | walk->index.is_memory;
}

index_bound index_bound_at(tracer *state, trace_point index)
{
    const cfg *graph = state->graph;
    ARRAY(path) queue = {0};
    index_map queued = {0};
    index_bound widest = {0, false};
    bool has_bound = false;
    ARRAY_PUSH(
        &queue,
        (path){.block = graph->block_of[index.before], .end = index.before, .index = index.place});
    for (size_t next = 0; next < queue.count && widest.highest != UINT64_MAX; next++) {
        path walk = queue.items[next];
        index_bound bound = UNBOUNDED;
        node_span predecessors = digraph_predecessors(&graph->edges, walk.block);
        if (queue.count > MAX_PATHS || !tracer_spend(state, 1 + predecessors.count) ||
            walk_block(state, &walk, &bound)) {
            if (bound.highest > widest.highest ||
                (bound.highest == widest.highest && bound.is_checked)) {
                widest = bound;
            }
            has_bound = true;
            continue;
        }
        for (uint32_t i = 0; i < predecessors.count; i++) {
            path earlier = step_into(state, walk, predecessors.items[i]);
            uint32_t fresh = (uint32_t)queue.count;
            if (index_map_intern(&queued, earlier.block, state_key(&earlier), fresh) == fresh) {
                ARRAY_PUSH(&queue, earlier);
            }
        }
    }
    ARRAY_FREE(&queue);
    index_map_free(&queued);
    return has_bound ? widest : UNBOUNDED;
}
