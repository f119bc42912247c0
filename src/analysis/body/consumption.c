/* Vector code reads strided data by loading all of it and shuffling away the rest. So this follows
 * the loaded values through the shuffles, and counts the lanes that come out. */
#include "analysis/body/passes.h"
#include "base/memory.h"

static const uint64_t UNBOUNDED = UINT32_MAX;

static bool only_rearranges(const operation *work)
{
    return work->is_vector && !work->access.stores && !work->is_float && !work->from_bytes &&
           (work->kind == OPERATION_MOVE || work->kind == OPERATION_SHUFFLE ||
            work->kind == OPERATION_LOGIC);
}

/* What the instruction takes from one of its inputs. */
static uint64_t bytes_taken(const operation *work, uint32_t element_bytes)
{
    if (work->access.stores) {
        return work->access.bytes;
    }
    if (work->from_bytes && work->kind != OPERATION_CONVERT) {
        return UNBOUNDED;
    }
    bool goes_by_lane = work->is_packed &&
                        (work->element_bytes == element_bytes || work->kind == OPERATION_CONVERT);
    return goes_by_lane ? (uint64_t)work->lanes * element_bytes : UNBOUNDED;
}

uint64_t consumption_of(const loop_body *body, const body_step *const *loads, size_t count,
                        uint32_t element_bytes)
{
    bool *carries = memory_new(body->steps.count, sizeof *carries);
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_plain = only_rearranges(&loads[i]->work);
        carries[loads[i] - body->steps.items] = is_plain;
        bytes += is_plain ? 0 : loads[i]->work.access.bytes;
    }
    index_map counted = {0};
    for (uint32_t i = 0; i < body->dependences.count; i++) {
        const dependence *link = &body->dependences.items[i];
        const operation *user = &body->steps.items[link->to].work;
        if (!carries[link->from] || link->is_carried) {
            continue;
        }
        if (link->is_address) {
            bytes += UNBOUNDED;
        } else if (only_rearranges(user)) {
            carries[link->to] = true;
        } else if (user->kind == OPERATION_CONVERT || /* each may take a different half */
                   index_map_intern(&counted, link->from, link->through, i) == i) {
            bytes += bytes_taken(user, element_bytes);
        }
    }
    index_map_free(&counted);
    free(carries);
    return bytes ? bytes : UNBOUNDED;
}
