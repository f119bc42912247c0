#include "analysis/roofline/verdicts.h"

#include <math.h>

#include "analysis/traits.h"

enum { LINE_BYTES = 64, LEAST_VECTOR_BITS = 128 };

/* Without a model: few cores keep up more instructions a cycle than this. */
static const double BRISK_PACE = 4;
static const double SCATTERED_SHARE = 0.4;
/* Times the vector's length. Beyond it, the leftover elements cost little. */
static const double LONG_TRIP = 8;

/* For an unknown step, the least that it can be. Scattered accesses may all hit the same line. */
static double fetched_by(const stream *flow)
{
    if (flow->kind == STREAM_UNIT || flow->kind == STREAM_CONSTANT) {
        return fmin((double)stream_step_size(flow),
                    (double)flow->used_bytes + (double)LINE_BYTES * flow->repeats);
    }
    return flow->kind == STREAM_RUN_TIME ? fmax(flow->load_bytes, flow->store_bytes) : 0;
}

static bool step_is_scattered(const loop_body *body, const body_step *step)
{
    (void)body;
    return step->pattern >= STREAM_RUN_TIME;
}

/* A load that misses holds up the first instruction that needs it as often as itself. */
static bool step_waits_for_scattered(const loop_body *body, const body_step *step)
{
    uint32_t index = (uint32_t)(step - body->steps.items);
    bool waits = step_is_scattered(body, step);
    for (size_t i = 0; !waits && i < body->dependences.count; i++) {
        const dependence *link = &body->dependences.items[i];
        waits = link->to == index && step_is_scattered(body, &body->steps.items[link->from]);
    }
    return waits;
}

static bool is_scattered(const loop_body *body)
{
    return traits_find_chain(body, CHAIN_POINTER_CHASE) ||
           (traits_census(body, step_is_scattered).count && body->samples > 0 &&
            traits_census(body, step_waits_for_scattered).samples >=
                SCATTERED_SHARE * body->samples);
}

/* A loop that only repeats its child has no integer arithmetic but its own count. */
static bool may_move_on(const loop_review *loop)
{
    uint32_t parent = loop->body->shape->parent;
    const kind_tally *work = parent == NO_INDEX ? NULL : loop->function->bodies[parent].mix.general;
    return work && work[OPERATION_ADD].count + work[OPERATION_MULTIPLY].count > 1;
}

/* The chain of a mere counter is not what people mean by latency. */
static bound_kind core_limit_of(const loop_review *loop)
{
    bottleneck limit = loop->model.limit;
    if (limit == BOTTLENECK_LOADS || limit == BOTTLENECK_STORES) {
        return BOUND_L1;
    }
    bool is_latency = limit == BOTTLENECK_LATENCY || limit == BOTTLENECK_WINDOW;
    return is_latency && loop->body->chains.count ? BOUND_CHAIN : BOUND_COMPUTE;
}

static bound_evidence gather_evidence(const review_options *options, const loop_review *loop)
{
    const loop_body *body = loop->body;
    const loop_model *model = &loop->model;
    bool is_modelled = model->cpu && model->cycles > 0 && text_equal(model->cpu, options->run_cpu);
    bound_evidence evidence = {
        .ns = loop->measured.ns_per_iteration * (1 - loop->measured.around_share),
        .trip_count = loop->measured.trip_count,
        .threads = fmax(1, loop->threads / (double)options->machine.nodes),
        .core_cycles = is_modelled ? model->cycles : (double)body->steps.count / BRISK_PACE,
        .is_modelled = is_modelled,
        .core_limit = is_modelled ? core_limit_of(loop) : BOUND_COMPUTE,
        .flops = body->mix.flops,
        .is_single = traits_element_bytes(body) <= sizeof(float),
        .accessed_bytes = (double)body->mix.load_bytes + body->mix.store_bytes,
        .may_move_on = may_move_on(loop),
        .is_scattered = is_scattered(body),
        .is_erratic = model->assumes_predicted_branches || model->misses_memory_chain ||
                      traits_census(body, step_is_scattered).count,
    };
    for (size_t i = 0; i < body->streams.count; i++) {
        const stream *flow = &body->streams.items[i];
        evidence.fetched_bytes += fetched_by(flow);
        evidence.stores |= stream_kind_moves(flow->kind) && flow->store_bytes;
    }
    return evidence;
}

static const char *find_objection(const loop_review *loop)
{
    const loop_body *body = loop->body;
    if (body->shape->has_children) {
        return "its time includes the loops that it holds";
    }
    if (!body->is_decoded || !body->steps.count) {
        return "its instructions could not be read";
    }
    if (traits_census(body, step_is_call).count) {
        return "its time includes the functions that it calls";
    }
    return loop->measured.has_work ? NULL : "its work in an iteration is not known";
}

uint32_t verdicts_widening(const loop_review *loop)
{
    const loop_body *body = loop->body;
    uint32_t offered = loop->cpu.vector_bits ? loop->cpu.vector_bits : LEAST_VECTOR_BITS;
    uint32_t used = body->is_vectorised ? body->mix.packed_bits : 8 * traits_element_bytes(body);
    return used && offered > used ? offered / used : 1;
}

/* A narrower vector may suit the trip count better than the widest. */
static double limit_by_trip_count(const loop_review *loop)
{
    double unroll = loop->body->unroll ? loop->body->unroll : 1;
    double trips = loop->measured.trip_count * unroll;
    uint32_t widening = verdicts_widening(loop);
    double best = 0;
    for (uint32_t lanes = 2; trips > 0 && trips < LONG_TRIP * widening && lanes <= widening;
         lanes *= 2) {
        best = fmax(best, bound_short_gain(trips, lanes));
    }
    return best;
}

/* 0 is no estimate, and no limit. */
static void cut(double *gain, double limit)
{
    *gain = limit > 0 ? fmin(*gain, limit) : *gain;
}

static void cut_gains(loop_review *loop)
{
    loop_model *model = &loop->model;
    if (loop->bound.waits_for_data && loop->bound.gain_limit == 0) {
        model->gain_vectorised = model->gain_without_integers = 0;
    }
    cut(&model->gain_vectorised, loop->bound.gain_limit);
    cut(&model->gain_without_integers, loop->bound.gain_limit);
    cut(&model->gain_vectorised, limit_by_trip_count(loop));
}

void verdicts_give(review *batch)
{
    const bound_machine *machine = &batch->options.machine;
    for (size_t i = 0; i < batch->loops.count; i++) {
        loop_review *loop = batch->loops.items[i];
        if (loop->measured.ns_per_iteration > 0) {
            loop->bound.note = find_objection(loop);
            if (!loop->bound.note) {
                bound_evidence evidence = gather_evidence(&batch->options, loop);
                loop->bound = bound_judge(&evidence, machine);
            }
            loop->bound.cycles = loop->measured.ns_per_iteration * machine->limits.clock_ghz;
        }
        cut_gains(loop);
    }
}
