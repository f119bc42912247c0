/* Advice for a source loop whose time is not in its vector version. Only samples can show that. */
#include <inttypes.h>

#include "analysis/advice/rules.h"

static const double NOTABLE_SHARE = 0.25;
static const double ENOUGH_SAMPLES = 20;

static double samples_of_versions(const subject *about, const loop_body *main)
{
    const reviewed_function *function = about->loop->function;
    double samples = 0;
    for (size_t i = 0; i < function->code->loops->count; i++) {
        samples += function->bodies[i].main_version == main->loop ? function->bodies[i].samples : 0;
    }
    return samples;
}

static bool describe_remainder(const subject *about, const loop_body *main, double outside,
                               double all, advice *item)
{
    if (!main->is_vectorised || outside < ENOUGH_SAMPLES || outside < NOTABLE_SHARE * all) {
        return false;
    }
    char *unit = main->elements ? text_format("the %" PRIu32 " elements", main->elements)
                                : text_copy("the elements");
    item->position = (source_position){main->shape->file, main->shape->line_first};
    item->headline = text_copy("Lengthen the vector loop");
    item->evidence =
        text_format("%.0f%% of the source loop's time goes to the iterations left over "
                    "by its vector version, so its trip count is short beside %s that "
                    "one vector iteration takes",
                    100 * outside / all, unit);
    item->remedy = text_copy("Make the longest dimension the inner loop, merge loops over "
                             "contiguous data, pad the count to a multiple of that, or make it a "
                             "compile-time constant");
    if (main->samples == 0 && about->say.independent) {
        text_append(&item->remedy, ". The vector version has no samples at all, which also happens "
                                   "when the arrays overlap");
    }
    item->stake = 0.6 * outside / advice_base_samples(about->body);
    free(unit);
    return true;
}

bool advise_on_remainder(const subject *about, advice *item)
{
    const loop_body *body = about->body;
    if (body->role == ROLE_REMAINDER || body->role == ROLE_PEEL) {
        return describe_remainder(about, about->main, body->samples,
                                  samples_of_versions(about, about->main), item);
    }
    if (body->stray_samples > 0) {
        return describe_remainder(about, body, body->stray_samples,
                                  body->stray_samples + samples_of_versions(about, body), item);
    }
    /* gcc unrolls a short remainder completely, so that it becomes part of a loop around. */
    const reviewed_function *function = about->loop->function;
    uint32_t end = body->code->flow.forest.loops[body->loop].end;
    for (size_t i = body->loop + 1; body->samples >= ENOUGH_SAMPLES && i < end; i++) {
        const loop_body *child = &function->bodies[i];
        double outside = loop_body_unrolled_remainder(child, body->loop);
        if (describe_remainder(about, child, outside, outside + samples_of_versions(about, child),
                               item)) {
            return true;
        }
    }
    return false;
}

bool advise_on_unused_version(const subject *about, advice *item)
{
    const loop_body *body = about->body;
    if (body->role != ROLE_ALTERNATIVE || body->is_vectorised || !about->main->is_vectorised ||
        body->samples < ENOUGH_SAMPLES || body->samples <= about->main->samples) {
        return false;
    }
    item->headline = text_copy("Make the vector version run");
    item->evidence = text_copy("The compiler made a vector version too, but a test before the loop "
                               "chooses this scalar one");
    item->remedy = text_copy("It does so for arrays that overlap, a stride other than 1, very few "
                             "iterations, or a condition that was moved out of the loop. See which "
                             "holds here");
    item->stake = 0.5;
    return true;
}
