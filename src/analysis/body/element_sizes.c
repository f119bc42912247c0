/* A move of a whole register does not name its elements: it has those of the arithmetic that makes
 * or uses its value. */
#include "analysis/body/passes.h"
#include "base/memory.h"

enum { SEARCH_DEPTH = 6 };

/* Only a conversion or a change of width has different sizes on its two sides. */
static size_t input_of(uint32_t step)
{
    return 2 * (size_t)step;
}

static size_t output_of(const loop_body *body, uint32_t step)
{
    const operation *work = &body->steps.items[step].work;
    return input_of(step) + (work->kind == OPERATION_CONVERT || work->from_bytes);
}

/* A move of 8 bytes may as well be one of two floats. */
static bool is_small_move(const operation *work)
{
    return work->kind == OPERATION_MOVE && !work->is_packed && !work->access.is_gather;
}

static void seed(const loop_body *body, uint32_t step, uint8_t *sizes)
{
    const operation *work = &body->steps.items[step].work;
    if (work->kind == OPERATION_CALL) {
        return;
    }
    if (work->from_bytes) {
        sizes[input_of(step)] = work->from_bytes;
        sizes[output_of(body, step)] = work->to_bytes;
    } else if (work->kind != OPERATION_CONVERT) {
        /* A shuffle may move its elements as bytes, or in pairs. */
        bool only_shuffles = work->kind == OPERATION_SHUFFLE && work->access.bytes == 0;
        sizes[input_of(step)] = only_shuffles ? 0 : work->element_bytes;
    } else if (work->element_bytes == sizeof(float) && !work->changes_precision) {
        sizes[input_of(step)] = sizes[output_of(body, step)] = sizeof(float);
    } else if (work->access.bytes >= work->lanes && work->lanes) {
        sizes[work->access.loads ? input_of(step) : output_of(body, step)] =
            (uint8_t)(work->access.bytes / work->lanes);
    }
}

/* One side of such a conversion has half the size of the other. */
static void complete_conversion(const operation *work, uint8_t *sides)
{
    uint8_t known = sides[0] | sides[1];
    if (work->changes_precision && known && (!sides[0] || !sides[1])) {
        sides[sides[0] != 0] = known == work->element_bytes ? known / 2 : work->element_bytes;
    }
}

/* A gather has an index for each lane. */
static void size_indexes(const loop_body *body, const dependence *link, uint8_t *sizes)
{
    const operation *to = &body->steps.items[link->to].work;
    if (to->access.is_gather && !sizes[output_of(body, link->from)]) {
        sizes[output_of(body, link->from)] = to->access.index_bytes;
    }
}

static void spread_once(const loop_body *body, uint8_t *sizes)
{
    for (size_t i = 0; i < body->dependences.count; i++) {
        const dependence *link = &body->dependences.items[i];
        uint8_t *from = &sizes[output_of(body, link->from)];
        bool is_sized = link->through == body->steps.items[link->to].work.sized_input;
        uint8_t *to = &sizes[is_sized ? output_of(body, link->to) : input_of(link->to)];
        if (link->through < REGISTER_VECTOR || link->through >= REGISTER_MASK) {
            continue;
        }
        if (link->is_address) {
            size_indexes(body, link, sizes);
        } else if (!*from || !*to) {
            *from = *to = *from | *to;
        }
    }
    for (uint32_t i = 0; i < body->steps.count; i++) {
        complete_conversion(&body->steps.items[i].work, &sizes[input_of(i)]);
    }
}

static void spread_from(const loop_body *body, bool small_moves, uint8_t *sizes)
{
    for (uint32_t i = 0; i < body->steps.count; i++) {
        if (is_small_move(&body->steps.items[i].work) == small_moves && !sizes[input_of(i)]) {
            seed(body, i, sizes);
        }
    }
    for (unsigned round = 0; round < SEARCH_DEPTH; round++) {
        spread_once(body, sizes);
    }
}

uint8_t *element_sizes_find(const loop_body *body)
{
    uint8_t *sizes = memory_new(2 * body->steps.count, 1);
    spread_from(body, false, sizes);
    spread_from(body, true, sizes);
    uint8_t *in_memory = memory_new(body->steps.count, 1);
    for (uint32_t i = 0; i < body->steps.count; i++) {
        const operation *work = &body->steps.items[i].work;
        uint8_t size = sizes[work->access.stores ? output_of(body, i) : input_of(i)];
        uint8_t most = work->element_bytes ? work->element_bytes : (uint8_t)work->access.bytes;
        bool is_bounded = is_small_move(work) || (!size && !work->is_packed);
        in_memory[i] = is_bounded && (!size || size > most) ? most : size;
    }
    free(sizes);
    return in_memory;
}
