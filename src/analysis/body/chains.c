/* Finds the cycles among a path's dependences, and tells reductions from recurrences. */
#include "analysis/body/passes.h"
#include "base/memory.h"

/* What is seen of one strongly connected part. */
typedef struct {
    bool is_cycle;
    uint32_t kinds; /* a bit for each operation_kind; a multiply-add into its addend is an add */
    uint32_t first_step;
    uint32_t length;
    uint32_t chased_step;
    bool is_float;
    bool is_scalar;
    bool passes_memory;
    bool is_tangled; /* it meets itself, or passes through an array */
    bool is_watched; /* other work uses its running value */
} part;

#define KIND(name) (1U << OPERATION_##name)

static bool is_carrier(const operation *work)
{
    return work->kind == OPERATION_MOVE || work->kind == OPERATION_SHUFFLE;
}

static void note_member(const loop_body *body, uint32_t step, part *own)
{
    const operation *work = &body->steps.items[step].work;
    if (is_carrier(work)) {
        return;
    }
    own->length++;
    own->kinds |= work->kind == OPERATION_MULTIPLY_ADD ? KIND(ADD) : 1U << work->kind;
    if (work->flops || (work->kind == OPERATION_COMPARE && work->is_float)) {
        own->first_step = own->is_float ? own->first_step : step;
        own->is_float = true;
        own->is_scalar |= !work->is_packed || work->is_ordered;
    } else if (own->first_step == NO_INDEX) {
        own->first_step = step;
    }
}

static void note_inner_link(const loop_body *body, const dependence *link, uint32_t *inputs,
                            part *own)
{
    const body_step *user = &body->steps.items[link->to];
    own->is_cycle |= link->is_carried;
    if (link->is_address) {
        own->chased_step = user->motion == STREAM_INDIRECT ? link->to : own->chased_step;
        return;
    }
    if (link->through >= REGISTER_MEMORY) {
        own->passes_memory = true;
        own->is_tangled |= user->motion != STREAM_INVARIANT;
    }
    if (user->work.kind == OPERATION_MULTIPLY_ADD && link->through != user->work.addend) {
        own->kinds |= KIND(MULTIPLY);
    }
    own->is_tangled |= user->work.flops && ++inputs[link->to] > 1;
}

/* By step: whether its value reaches anything but copies and stores to a fixed place. */
static bool *find_users(const loop_body *body)
{
    bool *matters = memory_new(body->steps.count, sizeof *matters);
    for (size_t i = 0; i < body->steps.count; i++) {
        const body_step *step = &body->steps.items[i];
        matters[i] = !is_carrier(&step->work) ||
                     (step->work.access.stores && step->motion != STREAM_INVARIANT);
    }
    for (size_t i = body->dependences.count; i-- > 0;) {
        const dependence *link = &body->dependences.items[i];
        matters[link->from] |= !link->is_carried && (link->is_address || matters[link->to]);
    }
    return matters;
}

static bool classify(const part *own, chain *found)
{
    uint32_t work = own->kinds & ~(KIND(LOGIC) | KIND(CONVERT));
    *found = (chain){.first_step = own->first_step,
                     .length = own->length,
                     .is_float = own->is_float,
                     .is_extremum = work && !(work & ~(KIND(MIN_MAX) | KIND(COMPARE))),
                     .passes_memory = own->passes_memory};
    if (own->chased_step != NO_INDEX) {
        found->kind = CHAIN_POINTER_CHASE;
        found->first_step = own->chased_step;
        return true;
    }
    bool is_associative = work == KIND(ADD) || work == KIND(MULTIPLY) || work == 0;
    if (!own->is_float && !own->is_tangled && (is_associative || found->is_extremum)) {
        return false;
    }
    if (own->is_tangled || !(found->is_extremum || (is_associative && !own->is_watched))) {
        found->kind = CHAIN_RECURRENCE;
    } else {
        found->kind = own->is_scalar ? CHAIN_ORDERED_REDUCTION : CHAIN_REDUCTION;
    }
    return own->length > 0;
}

static uint32_t *find_components(const loop_body *body)
{
    edge_list edges = {0};
    for (size_t i = 0; i < body->dependences.count; i++) {
        ARRAY_PUSH(&edges, (edge){body->dependences.items[i].from, body->dependences.items[i].to});
    }
    digraph graph = digraph_build((uint32_t)body->steps.count, &edges);
    uint32_t *components = digraph_components(&graph);
    digraph_free(&graph);
    ARRAY_FREE(&edges);
    return components;
}

static part *describe_parts(const loop_body *body, const uint32_t *component)
{
    size_t count = body->steps.count;
    part *parts = memory_new(count, sizeof *parts);
    uint32_t *inputs = memory_new(count, sizeof *inputs);
    bool *matters = find_users(body);
    for (uint32_t i = 0; i < count; i++) {
        parts[i].first_step = parts[i].chased_step = NO_INDEX;
    }
    for (uint32_t i = 0; i < count; i++) {
        note_member(body, i, &parts[component[i]]);
    }
    for (size_t i = 0; i < body->dependences.count; i++) {
        const dependence *link = &body->dependences.items[i];
        part *own = &parts[component[link->from]];
        if (component[link->from] == component[link->to]) {
            note_inner_link(body, link, inputs, own);
        } else {
            own->is_watched |= matters[link->to];
        }
    }
    free(matters);
    free(inputs);
    return parts;
}

void chains_find(loop_body *body)
{
    size_t count = body->steps.count;
    body->step_chains = indexes_new(count);
    if (body->shape->has_children || count == 0) {
        return;
    }
    uint32_t *component = find_components(body);
    part *parts = describe_parts(body, component);
    uint32_t *chain_of_part = indexes_new(count);
    for (uint32_t i = 0; i < count; i++) {
        part *own = &parts[component[i]];
        chain found;
        if (own->is_cycle && classify(own, &found)) {
            chain_of_part[component[i]] = (uint32_t)body->chains.count;
            ARRAY_PUSH(&body->chains, found);
        }
        own->is_cycle = false;
        body->step_chains[i] = chain_of_part[component[i]];
    }
    free(chain_of_part);
    free(parts);
    free(component);
}
