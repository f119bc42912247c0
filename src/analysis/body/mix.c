/* Counts a path's instructions, and judges whether it is vector code. */
#include "analysis/body/passes.h"
#include "analysis/traits.h"

/* An in-order sum of packed products has half its FLOPs packed. */
static const double VECTORISED_FLOP_SHARE = 0.3;

/* No vector has three lanes. */
enum { POINT_FIELDS = 3 };

static void add_to(kind_tally *tally, bool is_packed, double samples)
{
    tally->count++;
    tally->packed += is_packed;
    tally->samples += samples;
}

static void count_access(const body_step *step, instruction_mix *mix)
{
    const memory_access *access = &step->work.access;
    if (access->loads) {
        add_to(&mix->loads, step->work.is_packed, step->samples);
        mix->load_bytes += access->bytes;
        mix->reloads += step->is_stack_slot;
    }
    if (access->stores) {
        add_to(&mix->stores, step->work.is_packed, step->samples);
        mix->store_bytes += access->bytes;
        mix->spills += step->is_stack_slot;
    }
    mix->gathers += access->is_gather;
}

/* Scalar code also copies, masks and shuffles whole registers, so those prove nothing. */
static uint32_t telling_bits(const body_step *step)
{
    const operation *work = &step->work;
    if (!work->is_packed) {
        return 0;
    }
    if (operation_is_arithmetic(work) || work->kind == OPERATION_CONVERT ||
        work->kind == OPERATION_COMPARE) {
        return 8U * work->lanes * work->element_bytes;
    }
    bool moves_stream = (work->access.loads || work->access.stores) &&
                        (step->motion == STREAM_CONSTANT || work->access.is_gather);
    return moves_stream ? 8U * work->access.bytes : 0;
}

/* Then any packed work only pairs statements, such as those for x and y, within one iteration. */
static bool takes_single_elements(const loop_body *body)
{
    for (size_t i = 0; i < body->streams.count; i++) {
        const stream *flow = &body->streams.items[i];
        bool is_one_record = flow->used_bytes == flow->element_bytes ||
                             flow->used_bytes == POINT_FIELDS * flow->element_bytes;
        if (flow->kind == STREAM_UNIT && is_one_record) {
            return true;
        }
    }
    return false;
}

void mix_count(loop_body *body)
{
    instruction_mix *mix = &body->mix;
    for (size_t i = 0; i < body->steps.count; i++) {
        const body_step *step = &body->steps.items[i];
        const operation *work = &step->work;
        add_to(&(work->is_vector ? mix->vector : mix->general)[work->kind], work->is_packed,
               step->samples);
        count_access(step, mix);
        mix->flops += work->flops;
        mix->packed_flops += work->is_packed ? work->flops : 0;
        uint32_t bits = telling_bits(step);
        mix->packed_bits = bits > mix->packed_bits ? bits : mix->packed_bits;
    }
    size_t unknown = mix->general[OPERATION_UNKNOWN].count + mix->vector[OPERATION_UNKNOWN].count;
    body->is_decoded = 2 * unknown <= body->steps.count;
    body->is_vectorised = mix->flops ? body->use.packed_float_instructions &&
                                           mix->packed_flops >= VECTORISED_FLOP_SHARE * mix->flops
                                     : mix->packed_bits > 0;
    /* With all its arithmetic packed, it works for several iterations of an outer loop. */
    body->is_vectorised &=
        (mix->flops && mix->packed_flops == mix->flops) || !takes_single_elements(body);
    /* Whole vectors may be loaded only to be taken apart for a scalar call. */
    body->is_vectorised &= mix->flops || !traits_census(body, step_is_math_call).count;
    /* Each complex product is checked by itself, so a vector holds just its two parts. */
    body->is_vectorised &= !body->fallbacks[FALLBACK_COMPLEX];
    if (!body->is_decoded) {
        body->is_vectorised = body->use.widest_bits > 0;
    }
}
