/* Tells apart the binary loops that one source loop became. */
#include "analysis/body/passes.h"
#include "base/memory.h"

/* How much of the source loop an iteration does, for comparison between its versions. */
static uint64_t breadth_of(const loop_body *body)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < body->streams.count; i++) {
        const stream *flow = &body->streams.items[i];
        bytes = flow->used_bytes > bytes ? flow->used_bytes : bytes;
    }
    return (uint64_t)body->mix.flops << 32 | bytes;
}

/* The shortest constant step of its streams, or 0. In the versions of one loop it is in proportion
 * to the elements, even where nothing tells their size. */
static uint64_t advance_of(const loop_body *body)
{
    uint64_t least = 0;
    for (size_t i = 0; i < body->streams.count; i++) {
        uint64_t step = stream_step_size(&body->streams.items[i]);
        least = step && (!least || step < least) ? step : least;
    }
    return least;
}

static bool is_wider(const loop_body *a, const loop_body *b)
{
    if (advance_of(a) && advance_of(b) && a->streams.count == b->streams.count) {
        return advance_of(a) > advance_of(b);
    }
    return a->elements && b->elements ? a->elements > b->elements : breadth_of(a) > breadth_of(b);
}

static uint64_t stream_stores(const loop_body *body)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < body->streams.count; i++) {
        const stream *flow = &body->streams.items[i];
        bytes += flow->kind == STREAM_INVARIANT ? 0 : flow->store_bytes;
    }
    return bytes;
}

/* Whether control can go from one loop to another within one iteration of their parent. */
static bool leads_to(const loop_body *from, const loop_body *to)
{
    const function_flow *flow = &from->code->flow;
    uint32_t parent = from->shape->parent;
    uint32_t barrier = parent == NO_INDEX ? NO_INDEX : flow->forest.loops[parent].header;
    index_list queue = {0};
    index_map queued = {0};
    bool is_found = false;
    ARRAY_PUSH(&queue, flow->forest.loops[from->loop].header);
    for (size_t next = 0; next < queue.count && !is_found; next++) {
        node_span successors = digraph_successors(&flow->graph.edges, queue.items[next]);
        for (uint32_t i = 0; i < successors.count; i++) {
            uint32_t block = successors.items[i];
            uint32_t fresh = (uint32_t)queue.count;
            if (block != barrier &&
                (parent == NO_INDEX || loop_forest_holds(&flow->forest, parent, block)) &&
                index_map_intern(&queued, block, 0, fresh) == fresh) {
                is_found |= loop_forest_holds(&flow->forest, to->loop, block);
                ARRAY_PUSH(&queue, block);
            }
        }
    }
    index_map_free(&queued);
    ARRAY_FREE(&queue);
    return is_found;
}

static bool is_in_proportion(const loop_body *wide, uint64_t many, const loop_body *narrow,
                             uint64_t few)
{
    return few && many > few && wide->mix.flops * few == narrow->mix.flops * many &&
           stream_stores(wide) * few == stream_stores(narrow) * many &&
           (wide->mix.flops || wide->mix.load_bytes * few == narrow->mix.load_bytes * many);
}

/* Whether `narrow` does the same work for each element as `wide`. */
static bool looks_alike(const loop_body *wide, const loop_body *narrow)
{
    if (wide->shape->parent != narrow->shape->parent) {
        return false;
    }
    if (is_in_proportion(wide, wide->elements, narrow, narrow->elements)) {
        return true;
    }
    return wide->mix.packed_bits &&
           is_in_proportion(wide, advance_of(wide), narrow, advance_of(narrow)) &&
           leads_to(wide, narrow);
}

/* A compiler may leave a vector loop only the lines of its body, and none of its statement. */
static bool lacks_statement(const function_loop *wide, const function_loop *narrow)
{
    return wide->line_first > narrow->line_first && wide->line_last <= narrow->line_last &&
           wide->instance == narrow->instance && text_equal(wide->file, narrow->file);
}

static uint64_t distance(const loop_body *a, const loop_body *b)
{
    elf_address from = a->shape->header;
    elf_address to = b->shape->header;
    return from > to ? from - to : to - from;
}

/* By loop: a member of its source loop that stands for them all. */
static uint32_t *find_groups(const loop_body *bodies, size_t count)
{
    uint32_t *group = memory_new(count, sizeof *group);
    for (uint32_t i = 0; i < count; i++) {
        group[i] = bodies[i].shape->first_version;
        for (uint32_t j = 0; !bodies[i].shape->file && j < count; j++) {
            if (!bodies[j].shape->file && looks_alike(&bodies[j], &bodies[i]) &&
                (group[i] == i ||
                 distance(&bodies[j], &bodies[i]) < distance(&bodies[group[i]], &bodies[i]))) {
                group[i] = j;
            }
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; bodies[i].shape->file && j < count; j++) {
            if (lacks_statement(bodies[i].shape, bodies[j].shape) &&
                looks_alike(&bodies[i], &bodies[j])) {
                group[bodies[i].shape->first_version] = bodies[j].shape->first_version;
            }
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        while (group[group[i]] != group[i]) {
            group[i] = group[group[i]];
        }
    }
    return group;
}

static loop_role role_beside(const loop_body *bodies, size_t count, const uint32_t *group,
                             uint32_t own)
{
    loop_role role = ROLE_ALTERNATIVE;
    for (uint32_t i = 0; i < count && !bodies[own].shape->has_children; i++) {
        if (group[i] == group[own] && is_wider(&bodies[i], &bodies[own])) {
            if (leads_to(&bodies[i], &bodies[own])) {
                return ROLE_REMAINDER;
            }
            role = leads_to(&bodies[own], &bodies[i]) ? ROLE_PEEL : role;
        }
    }
    return role;
}

static bool is_better_main(const loop_body *a, const loop_body *b)
{
    if (a->is_vectorised != b->is_vectorised) {
        return a->is_vectorised;
    }
    if (is_wider(a, b) || is_wider(b, a)) {
        return is_wider(a, b);
    }
    return a->samples != b->samples ? a->samples > b->samples : !b->mix.flops && a->mix.flops;
}

/* A vector loop that only moves or masks its data does not show how large an element is. The
 * version that takes one at a time does. */
static void learn_elements(loop_body *bodies, size_t count, const uint32_t *group)
{
    for (uint32_t i = 0; i < count; i++) {
        const loop_body *single = &bodies[i];
        uint64_t unit = single->elements == 1 && !single->mix.packed_bits ? advance_of(single) : 0;
        for (uint32_t j = 0; unit && j < count; j++) {
            uint64_t advance = group[j] == group[i] ? advance_of(&bodies[j]) : 0;
            if (advance % unit == 0 && is_in_proportion(&bodies[j], advance, single, unit) &&
                advance / unit > bodies[j].elements && advance / unit <= UINT16_MAX) {
                bodies[j].elements = (uint32_t)(advance / unit);
            }
        }
    }
}

static void find_stray_samples(loop_body *bodies, size_t count)
{
    const function_code *code = bodies[0].code;
    double outside = 0;
    for (size_t i = 0; i < code->flow.graph.code.count; i++) {
        bool is_outside = code->flow.forest.innermost[code->flow.graph.block_of[i]] == NO_INDEX;
        outside += is_outside ? code->times[i].samples : 0;
    }
    for (size_t i = 0; outside >= LEAST_STRAY_SAMPLES && i < count; i++) {
        if (bodies[i].shape->parent == NO_INDEX) {
            bodies[i].stray_samples = loop_body_unrolled_remainder(&bodies[i], NO_INDEX);
        }
    }
}

void versions_assign(loop_body *bodies, size_t count)
{
    uint32_t *group = find_groups(bodies, count);
    learn_elements(bodies, count, group);
    uint32_t *main_of = indexes_new(count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *main = &main_of[group[i]];
        *main = *main == NO_INDEX || is_better_main(&bodies[i], &bodies[*main]) ? i : *main;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t main = bodies[i].main_version = main_of[group[i]];
        if (main != i) {
            bodies[main].role = ROLE_MAIN;
            bodies[i].role = role_beside(bodies, count, group, i);
        }
    }
    find_stray_samples(bodies, count);
    free(main_of);
    free(group);
}
