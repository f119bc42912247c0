/* How many source iterations one binary iteration does. Each stream, and each operator of the
 * source, must recur a whole number of times for each: the answer is their common divisor. */
#include "analysis/body/passes.h"

typedef struct {
    uint32_t copies;
    uint32_t elements;
} multiple;

static uint32_t common_divisor(uint32_t a, uint32_t b)
{
    while (b) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void narrow(multiple *found, multiple evidence)
{
    found->copies = common_divisor(found->copies, evidence.copies);
    found->elements = common_divisor(found->elements, evidence.elements);
}

static void weigh_streams(const loop_body *body, multiple *found)
{
    for (size_t i = 0; i < body->streams.count; i++) {
        const stream *flow = &body->streams.items[i];
        if (flow->kind == STREAM_UNIT || flow->kind == STREAM_CONSTANT) {
            narrow(found,
                   (multiple){flow->repeats,
                              flow->element_bytes ? flow->used_bytes / flow->element_bytes : 0});
        }
    }
}

static void weigh_operators(const loop_body *body, multiple *found)
{
    ARRAY(multiple) counts = {0};
    index_map by_place = {0};
    for (size_t i = 0; i < body->steps.count; i++) {
        const body_step *step = &body->steps.items[i];
        if (!step->work.flops) {
            continue;
        }
        source_frame place = function_code_place(body->code, step->index);
        uint64_t key = (uint64_t)place.position.line << 32 | place.column << 8 | step->work.kind;
        uint32_t slot = index_map_intern(&by_place, key, place.instance, (uint32_t)counts.count);
        if (slot == counts.count) {
            ARRAY_PUSH(&counts, (multiple){0});
        }
        counts.items[slot].copies++;
        counts.items[slot].elements += step->work.lanes;
    }
    for (size_t i = 0; i < counts.count; i++) {
        narrow(found, counts.items[i]);
    }
    index_map_free(&by_place);
    ARRAY_FREE(&counts);
}

void unroll_find(loop_body *body)
{
    multiple found = {0};
    weigh_streams(body, &found);
    /* With no lines, equal operators could as well be different statements. */
    if (body->shape->file || found.copies) {
        weigh_operators(body, &found);
    }
    if (!body->mix.packed_bits && body->has_unit_counter) {
        narrow(&found, (multiple){1, 1});
    }
    if (!body->shape->has_children) {
        body->unroll = found.copies;
        body->elements = body->mix.packed_bits ? found.elements : found.copies;
    }
}
