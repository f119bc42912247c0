/* Gathers a path's memory accesses into streams. */
#include "analysis/body/passes.h"
#include "base/memory.h"

enum { LINE_BYTES = 64, TYPE_SEARCH_DEPTH = 4 };

typedef struct {
    uint64_t start; /* within one step of the stream */
    uint64_t bytes;
} extent;

typedef ARRAY(extent) extent_list;

static uint64_t size_of_step(int64_t step_bytes)
{
    return step_bytes < 0 ? -(uint64_t)step_bytes : (uint64_t)step_bytes;
}

static int compare_accesses(const void *left, const void *right)
{
    const body_step *a = *(const body_step *const *)left;
    const body_step *b = *(const body_step *const *)right;
    if (a->motion != b->motion || a->step_bytes != b->step_bytes) {
        return a->motion != b->motion ? COMPARE(a->motion, b->motion)
                                      : COMPARE(a->step_bytes, b->step_bytes);
    }
    return a->family != b->family ? COMPARE(a->family, b->family) : COMPARE(a->place, b->place);
}

static bool are_neighbours(const body_step *a, const body_step *b)
{
    uint64_t reach = size_of_step(a->step_bytes);
    return a->motion == b->motion && a->step_bytes == b->step_bytes && a->family == b->family &&
           b->place - a->place <= (reach > LINE_BYTES ? reach : LINE_BYTES);
}

/* By step: the size of the elements that it handles, or 0. A move of a whole register has those of
 * the arithmetic that makes or uses its value. */
static uint8_t *find_element_sizes(const loop_body *body)
{
    uint8_t *sizes = memory_new(body->steps.count, 1);
    for (size_t i = 0; i < body->steps.count; i++) {
        const operation *work = &body->steps.items[i].work;
        sizes[i] = work->kind == OPERATION_CONVERT ? 0 : work->element_bytes;
    }
    for (unsigned round = 0; round < TYPE_SEARCH_DEPTH; round++) {
        for (size_t i = 0; i < body->dependences.count; i++) {
            const dependence *link = &body->dependences.items[i];
            const operation *from = &body->steps.items[link->from].work;
            const operation *to = &body->steps.items[link->to].work;
            bool is_vector_data = link->through >= REGISTER_VECTOR && link->through < REGISTER_MASK;
            if (is_vector_data && !link->is_address && from->kind != OPERATION_CONVERT &&
                to->kind != OPERATION_CONVERT && (!sizes[link->from] || !sizes[link->to])) {
                sizes[link->from] = sizes[link->to] = sizes[link->from] | sizes[link->to];
            }
        }
    }
    return sizes;
}

static uint32_t element_in_memory(const operation *work, uint8_t inferred)
{
    bool converts = work->kind == OPERATION_CONVERT && work->lanes;
    if (converts && work->access.bytes >= work->lanes) {
        return work->access.bytes / work->lanes;
    }
    return inferred || work->is_packed ? inferred : work->access.bytes;
}

static int compare_extents(const void *left, const void *right)
{
    const extent *a = left;
    const extent *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->bytes, a->bytes);
}

/* Sorts, and keeps the longest of those with one start. */
static void tidy_extents(extent_list *extents)
{
    ARRAY_SORT(extents, compare_extents);
    size_t kept = 0;
    for (size_t i = 0; i < extents->count; i++) {
        if (kept == 0 || extents->items[i].start != extents->items[kept - 1].start) {
            extents->items[kept++] = extents->items[i];
        }
    }
    extents->count = kept;
}

static uint64_t count_covered(const extent_list *extents, uint64_t step)
{
    uint64_t covered = 0;
    uint64_t end = 0;
    for (size_t i = 0; i < extents->count; i++) {
        const extent *part = &extents->items[i];
        uint64_t from = part->start > end ? part->start : end;
        end = part->start + part->bytes > end ? part->start + part->bytes : end;
        covered += end - from;
    }
    return covered < step ? covered : step;
}

static uint32_t count_repeats(const extent_list *extents, uint64_t step)
{
    for (size_t shift = 1; shift < extents->count; shift++) {
        uint64_t repeats = extents->count / shift;
        bool recurs = extents->count % shift == 0 && step % repeats == 0;
        for (size_t i = shift; recurs && i < extents->count; i++) {
            recurs = extents->items[i].start - extents->items[i - shift].start == step / repeats;
        }
        if (recurs) {
            return (uint32_t)repeats;
        }
    }
    return 1;
}

static void measure_stride(const body_step *const *members, size_t count, stream *flow)
{
    uint64_t step = size_of_step(flow->step_bytes);
    extent_list extents = {0};
    for (size_t i = 0; i < count; i++) {
        const operation *work = &members[i]->work;
        /* A gather with a fixed pattern is taken to spread its lanes over its part of the step. */
        uint64_t lanes = work->access.is_gather && work->lanes ? work->lanes : 1;
        for (uint64_t lane = 0; lane < lanes; lane++) {
            uint64_t offset = members[i]->place - members[0]->place + lane * (step / count / lanes);
            ARRAY_PUSH(&extents, (extent){offset % step, work->access.bytes / lanes});
        }
    }
    tidy_extents(&extents);
    flow->used_bytes = (uint32_t)count_covered(&extents, step);
    flow->repeats = count_repeats(&extents, step);
    flow->kind = flow->used_bytes == step ? STREAM_UNIT : STREAM_CONSTANT;
    ARRAY_FREE(&extents);
}

static stream make_stream(const loop_body *body, const uint8_t *sizes,
                          const body_step *const *members, size_t count)
{
    stream flow = {
        .kind = members[0]->motion, .first_step = NO_INDEX, .step_bytes = members[0]->step_bytes};
    for (size_t i = 0; i < count; i++) {
        uint32_t step = (uint32_t)(members[i] - body->steps.items);
        const memory_access *access = &members[i]->work.access;
        uint32_t element = element_in_memory(&members[i]->work, sizes[step]);
        flow.first_step = step < flow.first_step ? step : flow.first_step;
        flow.load_bytes += access->loads ? access->bytes : 0;
        flow.store_bytes += access->stores ? access->bytes : 0;
        flow.is_gather |= access->is_gather;
        if (element && (!flow.element_bytes || element < flow.element_bytes)) {
            flow.element_bytes = element;
        }
    }
    if (flow.kind == STREAM_CONSTANT) {
        measure_stride(members, count, &flow);
    }
    return flow;
}

static int compare_streams(const void *left, const void *right)
{
    return COMPARE(((const stream *)left)->first_step, ((const stream *)right)->first_step);
}

void streams_find(loop_body *body)
{
    ARRAY(const body_step *) accesses = {0};
    for (size_t i = 0; i < body->steps.count; i++) {
        const body_step *step = &body->steps.items[i];
        if ((step->work.access.loads || step->work.access.stores) && !step->is_stack_slot) {
            ARRAY_PUSH(&accesses, step);
        }
    }
    ARRAY_SORT(&accesses, compare_accesses);
    uint8_t *sizes = find_element_sizes(body);
    for (size_t first = 0, end = 1; first < accesses.count; end++) {
        if (end == accesses.count ||
            !are_neighbours(accesses.items[end - 1], accesses.items[end])) {
            stream flow = make_stream(body, sizes, accesses.items + first, end - first);
            ARRAY_PUSH(&body->streams, flow);
            for (; first < end; first++) {
                body->steps.items[accesses.items[first] - body->steps.items].pattern = flow.kind;
            }
        }
    }
    ARRAY_SORT(&body->streams, compare_streams);
    free(sizes);
    ARRAY_FREE(&accesses);
}
