/* Gathers a path's memory accesses into streams. */
#include "analysis/body/passes.h"
#include "base/memory.h"

enum { LINE_BYTES = 64 };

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

/* The parts of an access: the lanes of a gather, or the registers of an aarch64 pair or list. */
static uint64_t count_parts(const operation *work)
{
    uint64_t parts = work->access.is_gather ? work->lanes : work->access.registers;
    return parts ? parts : 1;
}

/* Gathers that follow one another share out the step, but those of one record's fields do not. */
static uint64_t count_rounds(const body_step *const *members, size_t count, uint64_t step)
{
    extent_list starts = {0};
    for (size_t i = 0; i < count; i++) {
        ARRAY_PUSH(&starts, (extent){(members[i]->place - members[0]->place) % step, 1});
    }
    tidy_extents(&starts);
    uint64_t rounds = count_repeats(&starts, step);
    ARRAY_FREE(&starts);
    return rounds;
}

static void list_extents(const body_step *const *members, size_t count, uint64_t step,
                         extent_list *extents)
{
    uint64_t rounds = count_rounds(members, count, step);
    for (size_t i = 0; i < count; i++) {
        const memory_access *access = &members[i]->work.access;
        uint64_t parts = count_parts(&members[i]->work);
        uint64_t bytes = access->bytes / parts;
        /* A gather with a fixed pattern is taken to spread its lanes over its part of the step. */
        uint64_t spacing = access->is_gather ? step / rounds / parts : bytes;
        for (uint64_t part = 0; part < parts; part++) {
            uint64_t offset = members[i]->place - members[0]->place + part * spacing;
            ARRAY_PUSH(extents, (extent){offset % step, bytes});
        }
    }
    tidy_extents(extents);
}

static uint64_t longest_of(const extent_list *extents)
{
    uint64_t longest = 1;
    for (size_t i = 0; i < extents->count; i++) {
        longest = extents->items[i].bytes > longest ? extents->items[i].bytes : longest;
    }
    return longest;
}

static void measure_stride(const loop_body *body, const body_step *const *members, size_t count,
                           stream *flow)
{
    uint64_t step = size_of_step(flow->step_bytes);
    uint32_t element = flow->element_bytes;
    extent_list extents = {0};
    list_extents(members, count, step, &extents);
    uint64_t longest = longest_of(&extents);
    uint64_t used = count_covered(&extents, step);
    uint64_t repeats =
        used == step && step % longest == 0 ? step / longest : count_repeats(&extents, step);
    if (element && longest > element && step % element == 0) {
        uint64_t touched = consumption_of(body, members, count, element);
        if (touched < used && touched % element == 0) {
            /* As much stored as loaded is an update in place. */
            used = touched == 2 * (uint64_t)flow->store_bytes ? touched / 2 : touched;
            repeats = common_divisor(used / element, step / element);
        }
    }
    flow->used_bytes = (uint32_t)used;
    flow->repeats = (uint32_t)repeats;
    flow->kind = used == step ? STREAM_UNIT : STREAM_CONSTANT;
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
        uint32_t element = sizes[step];
        flow.first_step = step < flow.first_step ? step : flow.first_step;
        flow.load_bytes += access->loads ? access->bytes : 0;
        flow.store_bytes += access->stores ? access->bytes : 0;
        flow.is_gather |= access->is_gather;
        if (element && (!flow.element_bytes || element < flow.element_bytes)) {
            flow.element_bytes = element;
        }
    }
    if (flow.kind == STREAM_CONSTANT) {
        measure_stride(body, members, count, &flow);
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
    uint8_t *sizes = element_sizes_find(body);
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
