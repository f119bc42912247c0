/* How many source iterations one binary iteration does. Each stream, and each operator of the
 * source, must recur a whole number of times for each: the answer is their common divisor. */
#include "analysis/body/passes.h"

typedef struct {
    uint32_t copies;
    uint32_t elements;
} multiple;

uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void narrow(multiple *found, multiple evidence)
{
    found->copies = (uint32_t)common_divisor(found->copies, evidence.copies);
    found->elements = (uint32_t)common_divisor(found->elements, evidence.elements);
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

/* Arithmetic that a compiler made up has no line, or that of the loop's own statement. Then the
 * count for some other line is short. Columns are wrong too often to be of any use. */
static bool has_true_lines(const loop_body *body)
{
    for (size_t i = 0; i < body->steps.count; i++) {
        const body_step *step = &body->steps.items[i];
        if (step->work.flops) {
            uint32_t line = function_code_place(body->code, step->index).position.line;
            if (line == 0 || line == body->shape->line_first) {
                return false;
            }
        }
    }
    return true;
}

typedef struct {
    ARRAY(multiple) counts;
    index_map by_place;
} operator_tally;

static void count_operator(operator_tally *tally, source_frame place, operation_kind kind,
                           uint32_t lanes)
{
    uint32_t slot = index_map_intern(&tally->by_place, (uint64_t)place.position.line << 8 | kind,
                                     place.instance, (uint32_t)tally->counts.count);
    if (slot == tally->counts.count) {
        ARRAY_PUSH(&tally->counts, (multiple){0});
    }
    tally->counts.items[slot].copies++;
    tally->counts.items[slot].elements += lanes;
}

static void weigh_operators(const loop_body *body, multiple *found)
{
    operator_tally tally = {0};
    bool goes_by_line = has_true_lines(body);
    for (size_t i = 0; i < body->steps.count; i++) {
        const body_step *step = &body->steps.items[i];
        if (!step->work.flops) {
            continue;
        }
        source_frame place =
            goes_by_line ? function_code_place(body->code, step->index) : (source_frame){0};
        /* One copy may be fused where another is not. */
        bool is_fused = step->work.kind == OPERATION_MULTIPLY_ADD;
        count_operator(&tally, place, is_fused ? OPERATION_ADD : step->work.kind, step->work.lanes);
        if (is_fused) {
            count_operator(&tally, place, OPERATION_MULTIPLY, step->work.lanes);
        }
    }
    for (size_t i = 0; i < tally.counts.count; i++) {
        narrow(found, tally.counts.items[i]);
    }
    index_map_free(&tally.by_place);
    ARRAY_FREE(&tally.counts);
}

/* Each copy of a walk through a list loads one link. */
static void weigh_chases(const loop_body *body, multiple *found)
{
    for (uint32_t chase = 0; chase < body->chains.count; chase++) {
        uint32_t links = 0;
        for (size_t i = 0; i < body->steps.count; i++) {
            links += body->step_chains[i] == chase && body->steps.items[i].work.access.loads;
        }
        if (body->chains.items[chase].kind == CHAIN_POINTER_CHASE && links == 1) {
            narrow(found, (multiple){1, 1});
        }
    }
}

/* Each scalar copy has its own stores, also where their addresses show no pattern. */
static void weigh_scattered_stores(const loop_body *body, multiple *found)
{
    uint32_t stores = 0;
    for (size_t i = 0; i < body->steps.count; i++) {
        const body_step *step = &body->steps.items[i];
        stores += step->work.access.stores && step->motion > STREAM_CONSTANT;
    }
    narrow(found, (multiple){stores, stores});
}

/* Vector code does not show which lanes it keeps. Each source iteration takes its share of them. */
static void settle_strides(loop_body *body)
{
    for (size_t i = 0; body->elements && i < body->streams.count; i++) {
        stream *flow = &body->streams.items[i];
        if (flow->kind == STREAM_CONSTANT && flow->repeats % body->elements == 0) {
            flow->repeats = body->elements;
        }
    }
}

void unroll_find(loop_body *body)
{
    multiple found = {0};
    weigh_streams(body, &found);
    /* With no lines, equal operators could as well be different statements. */
    if (body->shape->file || found.copies) {
        weigh_operators(body, &found);
    }
    weigh_chases(body, &found);
    uint32_t complex_products = body->fallbacks[FALLBACK_COMPLEX];
    narrow(&found, (multiple){complex_products, complex_products});
    if (!body->mix.packed_bits && found.copies) {
        weigh_scattered_stores(body, &found);
    }
    if (!body->mix.packed_bits && body->has_unit_counter) {
        narrow(&found, (multiple){1, 1});
    }
    uint32_t elements = body->mix.packed_bits ? found.elements : found.copies;
    /* Compilers nearly always unroll by a power of two. Three are more likely x, y and z. */
    if (!body->shape->has_children && (elements & (elements - 1)) == 0) {
        body->unroll = found.copies;
        body->elements = elements;
    }
    if (body->mix.packed_bits) {
        settle_strides(body);
    }
}
