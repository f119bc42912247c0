/* Advice on how a loop reaches its data. */
#include <inttypes.h>

#include "analysis/advice/rules.h"

enum { LINE_BYTES = 64, LARGEST_RECORD = 128, LEAST_SPILLS = 2, LEAST_RELOADS = 8 };

static const double LEAST_INDIRECT_STAKE = 0.1;
static const double WAITING_SHARE = 0.7;

static bool step_is_indirect(const loop_body *body, const body_step *step)
{
    (void)body;
    return step->pattern == STREAM_INDIRECT;
}

static bool step_is_irregular(const loop_body *body, const body_step *step)
{
    (void)body;
    return step->pattern == STREAM_IRREGULAR;
}

/* A computed address is as good as any other unless the samples show that it misses the caches. */
static bool advise_on_scattered_access(const subject *about, advice *item)
{
    step_census accesses = traits_census(about->body, step_is_irregular);
    if (about->samples == 0 || accesses.samples < WAITING_SHARE * about->samples) {
        return false;
    }
    item->position = subject_position(about, accesses.leading);
    item->headline = text_copy("Improve the locality of the scattered access");
    item->evidence = text_copy("An address is computed afresh each time, as in x[hash(i)]");
    subject_cite_samples(about, accesses, &item->evidence);
    item->remedy = text_copy("Compute a batch of addresses ahead, and prefetch them or sort them "
                             "into blocks that fit in the cache");
    item->stake = 0.6 * subject_share(about, accesses, 1);
    return true;
}

bool advise_on_indirect_access(const subject *about, advice *item)
{
    const loop_body *body = about->body;
    step_census accesses = traits_census(body, step_is_indirect);
    if (body->shape->has_children) {
        return false;
    }
    if (!accesses.count) {
        return advise_on_scattered_access(about, item);
    }
    const chain *chase = traits_find_chain(body, CHAIN_POINTER_CHASE);
    uint32_t arrays = (uint32_t)traits_count_streams(body, STREAM_INDIRECT);
    /* Each copy of an unrolled access is a stream. */
    arrays = body->elements && arrays % body->elements == 0 ? arrays / body->elements : arrays;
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
            "%" PRIu32 " access%s addressed by loaded data, as in x[index[i]]%s", arrays,
            arrays == 1 ? " is" : "es are", body->mix.gathers ? ", by gather or scatter" : "");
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
    char *swap =
        text_format("swap the loops so that the inner one runs over %s", about->say.fast_index);
    if (flow->kind == STREAM_CONSTANT) {
        item->evidence = text_format("An array is walked in steps of %" PRIu64
                                     " bytes, of which %" PRIu32 " are used",
                                     stream_stride_bytes(flow), flow->used_bytes / flow->repeats);
        item->remedy = text_format(
            stream_stride_bytes(flow) <= LARGEST_RECORD
                ? "Give the values that it uses an array of their own. If it walks across rows, %s"
                : "If it walks across rows, %s. If the elements are records, give each field an "
                  "array of its own",
            swap);
    } else if (flow->is_gather) {
        item->evidence = text_copy("An array is walked with a stride, by gather or scatter");
        item->remedy = text_format("Store the values side by side, or %s", swap);
    } else {
        item->evidence = text_copy("An array is walked with a stride that is known only at run "
                                   "time, so even a stride of 1 cannot use vector loads");
        item->remedy = text_format("If the stride is always 1, %s. Otherwise %s",
                                   about->built->language == LANGUAGE_FORTRAN
                                       ? "declare the array `contiguous`"
                                       : "write it as a constant",
                                   swap);
    }
    free(swap);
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
        text_equal(toolchain_optimisation(about->built), "-O0") || traits_looks_unoptimised(body)) {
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
