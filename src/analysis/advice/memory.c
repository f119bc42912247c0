/* Advice on how a loop reaches its data. */
#include <inttypes.h>

#include "analysis/advice/rules.h"

enum { LINE_BYTES = 64, LEAST_SPILLS = 2, LEAST_RELOADS = 8 };

static const double LEAST_INDIRECT_STAKE = 0.1;

static bool step_is_indirect(const loop_body *body, const body_step *step)
{
    (void)body;
    return step->pattern == STREAM_INDIRECT;
}

bool advise_on_indirect_access(const subject *about, advice *item)
{
    const loop_body *body = about->body;
    step_census accesses = traits_census(body, step_is_indirect);
    if (!accesses.count || body->shape->has_children) {
        return false;
    }
    const chain *chase = traits_find_chain(body, CHAIN_POINTER_CHASE);
    uint32_t arrays = (uint32_t)traits_count_streams(body, STREAM_INDIRECT);
    item->position =
        subject_position(about, chase ? &body->steps.items[chase->first_step] : accesses.leading);
    if (chase) {
        item->headline = text_copy("Stop chasing pointers");
        item->evidence =
            text_copy("Each address comes from the load before, so no two loads overlap");
        item->remedy = text_copy("Keep the items in an array in the order of the visit, or follow "
                                 "several chains at once");
    } else {
        item->headline = text_copy("Improve the locality of the indirect access");
        item->evidence = text_format(
            "%" PRIu32 " stream%s addressed by loaded data, as in x[index[i]]%s", arrays,
            arrays == 1 ? " is" : "s are", body->mix.gathers ? ", by gather or scatter" : "");
        item->remedy = text_copy("Number the data so that neighbours in the loop are neighbours in "
                                 "memory, keep fields that are used together in one record, and "
                                 "copy values that are used often into a contiguous array");
    }
    subject_cite_samples(about, accesses, &item->evidence);
    item->stake = 0.6 * subject_share(about, accesses, chase ? 20 : 4);
    item->stake = item->stake > LEAST_INDIRECT_STAKE ? item->stake : LEAST_INDIRECT_STAKE;
    return true;
}

/* The stream that wastes most of the cache lines that it touches, with the share wasted. */
static const stream *find_worst_stream(const loop_body *body, double *waste)
{
    const stream *worst = NULL;
    for (size_t i = 0; i < body->streams.count; i++) {
        const stream *flow = &body->streams.items[i];
        double own = flow->kind == STREAM_RUN_TIME ? 0.5 : 0;
        if (flow->kind == STREAM_CONSTANT) {
            double used = (double)flow->used_bytes / flow->repeats;
            double stride = (double)stream_stride_bytes(flow);
            own = 1 - used / (stride < used + LINE_BYTES ? stride : used + LINE_BYTES);
        }
        if (own > *waste) {
            *waste = own;
            worst = flow;
        }
    }
    return worst;
}

bool advise_on_strides(const subject *about, advice *item)
{
    const loop_body *body = about->body;
    double waste = 0;
    const stream *flow = find_worst_stream(body, &waste);
    if (!flow || body->shape->has_children || waste < 0.3) {
        return false;
    }
    item->position = subject_position(about, &body->steps.items[flow->first_step]);
    item->headline = text_copy("Walk the array contiguously");
    item->remedy =
        text_format("Swap the loops so that the inner one runs over %s", about->say.fast_index);
    if (flow->kind == STREAM_RUN_TIME) {
        item->evidence = text_copy("An array is walked with a stride that is known only at run "
                                   "time, so even a stride of 1 cannot use vector loads");
        text_append(&item->remedy, about->built->language == LANGUAGE_FORTRAN
                                       ? ". If it does already, declare the array `contiguous`"
                                       : ". If the stride is always 1, write it as a constant");
    } else {
        item->evidence = text_format("An array is walked in steps of %" PRIu64
                                     " bytes, of which %" PRIu32 " are used",
                                     stream_stride_bytes(flow), flow->used_bytes / flow->repeats);
        text_append(&item->remedy, ". If the elements are records, give each field an array of "
                                   "its own");
    }
    item->stake = 0.6 * waste;
    return true;
}

static bool step_uses_stack_slot(const loop_body *body, const body_step *step)
{
    (void)body;
    return step->is_stack_slot;
}

/* Around a call, or without optimisation, values are on the stack for other reasons. */
bool advise_on_spills(const subject *about, advice *item)
{
    const loop_body *body = about->body;
    const instruction_mix *mix = &body->mix;
    step_census slots = traits_census(body, step_uses_stack_slot);
    double share = (double)slots.count / (double)body->steps.count;
    bool is_crowded = (mix->spills >= LEAST_SPILLS && share >= 0.1) ||
                      (mix->reloads >= LEAST_RELOADS && share >= 0.15);
    if (!is_crowded || body->shape->has_children || traits_census(body, step_is_call).count ||
        text_equal(toolchain_optimisation(about->built), "-O0")) {
        return false;
    }
    item->position = subject_position(about, slots.leading);
    item->headline = text_copy("Split the loop, which is short of registers");
    item->evidence = text_format("Of %zu instructions, %" PRIu32 " store to the stack and %" PRIu32
                                 " load from it: more values are live than there are registers",
                                 body->steps.count, mix->spills, mix->reloads);
    item->remedy = text_format("Split it into loops that each use fewer arrays and temporaries%s",
                               body->unroll > 1 ? ", or unroll it less" : "");
    item->stake = share / 2;
    return true;
}

bool advise_on_atomics(const subject *about, advice *item)
{
    step_census updates = traits_census(about->body, step_is_atomic);
    if (!updates.count) {
        return false;
    }
    char *count = advice_count(updates.count, "atomic operation");
    item->position = subject_position(about, updates.leading);
    item->headline = text_copy("Replace the atomic update");
    item->evidence =
        text_format("%s an iteration, for which threads must pass a cache line around", count);
    subject_cite_samples(about, updates, &item->evidence);
    item->remedy = text_copy("Give each thread its own copy and combine them afterwards, as "
                             "OpenMP's `reduction` clause does, for arrays too");
    item->changes_rounding = about->body->mix.flops > 0;
    item->stake = 0.9 * subject_share(about, updates, 60);
    free(count);
    return true;
}
