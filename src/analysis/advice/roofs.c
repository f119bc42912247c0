/* Advice that only a loop's measured rate can give. */
#include <inttypes.h>

#include "analysis/advice/rules.h"
#include "analysis/roofline/verdicts.h"

/* Guesses, since the code does not show how much of the traffic could be saved. */
static const double MEMORY_STAKE = 0.4;
static const double CACHE_STAKE = 0.2;
/* Iterations of a vector loop, below which its set-up, remainder and final sum weigh as much. */
static const double SHORT_TRIP = 4;

static bool has_pure_store(const loop_body *body)
{
    for (size_t i = 0; i < body->streams.count; i++) {
        const stream *flow = &body->streams.items[i];
        if (flow->kind == STREAM_UNIT && flow->store_bytes && !flow->load_bytes) {
            return true;
        }
    }
    return false;
}

static char *describe_stream(const loop_bound *bound)
{
    char *text = text_format("The loop streams %.1f GB/s from %s", bound->traffic,
                             bound->has_level ? TIER_NAMES[bound->level] : "a cache beyond L1");
    if (bound->roof > 0) {
        text_append(&text, ", which offers each thread %.1f", bound->roof);
    }
    text_append(&text, ", so its instructions wait for the data");
    return text;
}

bool advise_on_bandwidth(const subject *about, advice *item)
{
    if (about->loop->bound.kind != BOUND_MEMORY) {
        return false;
    }
    item->headline = text_copy("Move fewer bytes");
    item->evidence = describe_stream(&about->loop->bound);
    text_append(&item->evidence, " and vectors would gain little");
    item->remedy = text_copy("Fuse it with the loops that use the same arrays, work in blocks that "
                             "fit in a cache, or store the data in smaller types");
    if (has_pure_store(about->body) && about->loop->cpu.isa == ISA_X86_64) {
        text_append(&item->remedy, ". An array that is only written is read first, which updating "
                                   "in place or non-temporal stores avoid");
    }
    item->stake = MEMORY_STAKE;
    return true;
}

bool advise_on_cache(const subject *about, advice *item)
{
    if (about->loop->bound.kind != BOUND_CACHE) {
        return false;
    }
    item->headline = text_copy("Reuse the data while it is near");
    item->evidence = describe_stream(&about->loop->bound);
    item->remedy = text_copy("Work in blocks that fit in a nearer cache, or do several iterations "
                             "of the loop around in one pass over the data");
    item->stake = CACHE_STAKE;
    return true;
}

/* A peel or a remainder is short by design. A scalar loop counts if nothing else keeps it from
 * filling one vector. */
bool advise_on_trip_count(const subject *about, advice *item)
{
    const loop_body *body = about->body;
    double trips = about->loop->measured.trip_count;
    double elements = trips * (body->elements ? body->elements : 1);
    uint32_t lanes = verdicts_widening(about->loop);
    bool is_short = body->is_vectorised
                        ? trips < SHORT_TRIP
                        : elements < lanes && body->mix.flops && !subject_resists_vectors(about);
    if (trips <= 0 || !is_short || body->shape->has_children || body != about->main ||
        traits_census(body, step_is_call).count) {
        return false;
    }
    item->headline = text_copy("Give the inner loop more iterations");
    if (!body->is_vectorised) {
        item->evidence = text_format("The loop covers %.1f elements for each entry, fewer than the "
                                     "%" PRIu32 " of one vector, so vectorising it gains little",
                                     elements, lanes);
    } else {
        item->evidence = text_format("The vector body runs only %.1f times for each entry", trips);
        if (body->elements) {
            text_append(&item->evidence, ", on %" PRIu32 " elements each", body->elements);
        }
        text_append(&item->evidence, ", so its set-up and remainder weigh as much as it does");
    }
    item->remedy = text_copy("Make the longest dimension the inner loop, merge loops over "
                             "contiguous data, or make the count a compile-time constant so that "
                             "the loop around is vectorised");
    item->stake = 0.35;
    return true;
}
