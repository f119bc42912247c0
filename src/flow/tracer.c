#include "flow/tracer.h"

enum { MAX_CACHED_EFFECTS = 1 << 17, MAX_DEFINITIONS = 4096 };

tracer tracer_new(const cfg *graph)
{
    return (tracer){
        .graph = graph, .steps_left = TRACER_MAX_STEPS, .cached = indexes_new(graph->code.count)};
}

void tracer_free(tracer *state)
{
    free(state->cached);
    ARRAY_FREE(&state->effects);
}

bool tracer_spend(tracer *state, size_t steps)
{
    state->steps_left -= steps < state->steps_left ? steps : state->steps_left;
    return state->steps_left > 0;
}

effect tracer_effect(tracer *state, uint32_t index)
{
    if (state->cached[index] != NO_INDEX) {
        return state->effects.items[state->cached[index]];
    }
    effect work = listing_effect(&state->graph->code, index);
    if (state->effects.count < MAX_CACHED_EFFECTS) {
        state->cached[index] = (uint32_t)state->effects.count;
        ARRAY_PUSH(&state->effects, work);
    }
    return work;
}

static trace_step trace_register(const operand *place, effect *work)
{
    if (!(work->written & register_bit(place->form.base))) {
        return TRACE_UNTOUCHED;
    }
    if (work->paired == place->form.base && work->source.is_memory) {
        work->destination = *place;
        work->source.form.offset += work->source_size;
    } else if (!operand_equal(&work->destination, place)) {
        work->kind = EFFECT_OTHER;
    }
    return TRACE_DEFINED;
}

trace_step trace_back(operand *place, effect *work)
{
    if (!place->is_memory) {
        return trace_register(place, work);
    }
    if (work->written & (register_bit(place->form.base) | register_bit(place->form.index))) {
        return TRACE_LOST;
    }
    if (place->form.base == REGISTER_STACK) {
        place->form.offset += (uint64_t)work->stack_change;
    }
    if (!work->writes_memory) {
        return TRACE_UNTOUCHED;
    }
    if (work->paired != REGISTER_NONE && !operand_equal(&work->destination, place)) {
        work->destination.form.offset += work->source_size;
        work->source = operand_register(work->paired);
    }
    return operand_equal(&work->destination, place) ? TRACE_DEFINED : TRACE_UNTOUCHED;
}

/* A search that has still to cover the instructions of `block` before `end`. */
typedef struct {
    operand place;
    uint32_t block;
    uint32_t end;
} search;

static trace_step search_block(tracer *state, search *part, definition_list *found)
{
    for (uint32_t i = part->end; i-- > state->graph->blocks.items[part->block].first;) {
        effect work = tracer_effect(state, i);
        trace_step step = tracer_spend(state, 1) ? trace_back(&part->place, &work) : TRACE_LOST;
        if (step == TRACE_DEFINED) {
            ARRAY_PUSH(found, (definition){i, work});
        }
        if (step != TRACE_UNTOUCHED) {
            return step;
        }
    }
    return TRACE_UNTOUCHED;
}

bool tracer_definitions(tracer *state, trace_point point, definition_list *found)
{
    const cfg *graph = state->graph;
    ARRAY(search) queue = {0};
    index_map queued = {0};
    bool is_complete = true;
    ARRAY_PUSH(&queue, (search){point.place, graph->block_of[point.before], point.before});
    for (size_t next = 0; next < queue.count; next++) {
        search part = queue.items[next];
        node_span predecessors = digraph_predecessors(&graph->edges, part.block);
        if (!tracer_spend(state, 1 + predecessors.count) || found->count >= MAX_DEFINITIONS) {
            is_complete = false;
            break;
        }
        trace_step step = search_block(state, &part, found);
        if (step == TRACE_LOST || (step == TRACE_UNTOUCHED && part.block == graph->entry)) {
            is_complete = false;
        }
        for (uint32_t i = 0; step == TRACE_UNTOUCHED && i < predecessors.count; i++) {
            uint32_t block = predecessors.items[i];
            uint32_t fresh = (uint32_t)queue.count;
            if (index_map_intern(&queued, block, 0, fresh) == fresh) {
                cfg_block span = graph->blocks.items[block];
                ARRAY_PUSH(&queue, (search){part.place, block, span.first + span.count});
            }
        }
    }
    ARRAY_FREE(&queue);
    index_map_free(&queued);
    return is_complete;
}
