#include "report/explain/prospects.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/advice/advice.h"
#include "report/roofline/loop_verdict.h"

static const double MOST_OF_THE_GAIN = 0.8;
static const double NOTABLE_SPEEDUP = 1.05;
static const double NOTABLE_STAKE = 0.02;
static const double NOTABLE_SHARE = 0.1;
static const double LEAST_BOUND_SHARE = 0.005;

double prospects_run_speedup(const group *whole, double seconds, double gain)
{
    return whole->base_s / (whole->base_s - seconds * (1 - 1 / gain));
}

static int compare_savings(const void *left, const void *right)
{
    return COMPARE(*(const double *)right, *(const double *)left);
}

static run_gain sum_gains(const selection *chosen, bool is_vectorised)
{
    ARRAY(double) savings = {0};
    double saved_s = 0;
    double unjudged_s = 0;
    for (size_t i = 0; i < chosen->loops.count && i < PROSPECT_LOOPS; i++) {
        const chosen_loop *loop = &chosen->loops.items[i];
        const loop_model *model = &loop->review->model;
        double gain = is_vectorised ? model->gain_vectorised : model->gain_without_integers;
        if (gain > 0 && !loop->is_foreign) {
            ARRAY_PUSH(&savings, loop->sums.self_s * (1 - 1 / gain));
            saved_s += *ARRAY_LAST(&savings);
            unjudged_s += loop->review->bound.gain_limit > 0 ? 0 : *ARRAY_LAST(&savings);
        }
    }
    ARRAY_SORT(&savings, compare_savings);
    run_gain found = {savings.count ? chosen->whole->base_s / (chosen->whole->base_s - saved_s) : 0,
                      0, saved_s > 0 ? unjudged_s / saved_s : 0};
    for (double sum_s = 0;
         found.loops_for_80 < savings.count && sum_s < MOST_OF_THE_GAIN * saved_s;) {
        sum_s += savings.items[found.loops_for_80++];
    }
    ARRAY_FREE(&savings);
    return found;
}

/* NAN for a loop that walks no array. */
static double contiguous_share_of(const loop_body *body)
{
    double contiguous = 0;
    double all = 0;
    for (size_t i = 0; i < body->streams.count; i++) {
        const stream *flow = &body->streams.items[i];
        double bytes = stream_kind_moves(flow->kind) ? flow->load_bytes + flow->store_bytes : 0;
        contiguous += flow->kind == STREAM_UNIT ? bytes : 0;
        all += bytes;
    }
    return all > 0 && !body->shape->has_children ? contiguous / all : NAN;
}

/* One change of flags, or one change to a source line, serves all the loops that it concerns. */
static bool is_same_action(const prospect_action *a, const prospect_action *b)
{
    if (!text_equal(a->item->code, b->item->code)) {
        return false;
    }
    const source_position *here = &a->item->position;
    const source_position *there = &b->item->position;
    return text_equal(a->item->code, "compiler-flags") ||
           text_equal(a->item->code, "unoptimised") ||
           (here->file && text_equal(here->file, there->file) && here->line == there->line);
}

static int compare_actions(const void *left, const void *right)
{
    return COMPARE(((const prospect_action *)right)->stake_s,
                   ((const prospect_action *)left)->stake_s);
}

static void choose_actions(const selection *chosen, prospects *outlook)
{
    ARRAY(prospect_action) all = {0};
    for (size_t i = 0; i < chosen->loops.count; i++) {
        const chosen_loop *loop = &chosen->loops.items[i];
        if (i >= PROSPECT_LOOPS && loop->review->body->stray_samples == 0) {
            continue;
        }
        double base_s = advice_base_samples(loop->review->body) / chosen->whole->rate_hz;
        for (size_t j = 0; j < loop->review->advice.count; j++) {
            const advice *item = &loop->review->advice.items[j];
            prospect_action action = {loop, item, item->stake * base_s};
            size_t twin = 0;
            while (twin < all.count && !is_same_action(&all.items[twin], &action)) {
                twin++;
            }
            if (twin < all.count) {
                all.items[twin].stake_s += action.stake_s;
            } else if (!item->is_blocked) {
                ARRAY_PUSH(&all, action);
            }
        }
    }
    ARRAY_SORT(&all, compare_actions);
    for (size_t i = 0; i < all.count && i < PROSPECT_ACTIONS &&
                       all.items[i].stake_s >= NOTABLE_STAKE * chosen->whole->base_s;
         i++) {
        outlook->actions[outlook->action_count++] = all.items[i];
    }
    ARRAY_FREE(&all);
}

prospects prospects_weigh(const selection *chosen)
{
    prospects outlook = {.vectorised = sum_gains(chosen, true),
                         .without_integers = sum_gains(chosen, false)};
    double contiguous_s = 0;
    double walking_s = 0;
    for (size_t i = 0; i < chosen->loops.count; i++) {
        const chosen_loop *loop = &chosen->loops.items[i];
        double share = contiguous_share_of(loop->review->body);
        outlook.vectorised_s += loop->review->body->is_vectorised ? loop->work_s : 0;
        if (i < PROSPECT_LOOPS && loop->review->model.cpu && !loop->is_foreign) {
            outlook.modelled_s += loop->sums.self_s;
        }
        if (i < PROSPECT_LOOPS) {
            outlook.bound_shares[loop->review->bound.kind] += loop->work_s / chosen->whole->base_s;
        }
        if (!isnan(share)) {
            contiguous_s += share * loop->work_s;
            walking_s += loop->work_s;
        }
    }
    outlook.contiguous_share = walking_s > 0 ? contiguous_s / walking_s : NAN;
    choose_actions(chosen, &outlook);
    return outlook;
}

char *prospects_describe_vectors(const prospects *outlook, const group *whole)
{
    if (outlook->vectorised_s == 0 && isnan(outlook->contiguous_share)) {
        return NULL;
    }
    char *text =
        text_format("%.0f%% is in vectorised loops", 100 * outlook->vectorised_s / whole->base_s);
    if (!isnan(outlook->contiguous_share)) {
        text_append(&text, "; %.0f%% of array access is contiguous",
                    100 * outlook->contiguous_share);
    }
    return text;
}

char *prospects_describe_bounds(const prospects *outlook)
{
    char *text = NULL;
    for (bound_kind kind = BOUND_COMPUTE; kind < BOUND_COUNT; kind++) {
        if (outlook->bound_shares[kind] >= LEAST_BOUND_SHARE) {
            text_append(&text, "%s%.0f%%%s by %s", text ? ", " : "",
                        100 * outlook->bound_shares[kind], text ? "" : " of the time",
                        loop_verdict_phrase(&(loop_bound){.kind = kind}));
        }
    }
    return text;
}

/* Returns whether it rests on data being in L1. */
static bool describe_gain(char **text, run_gain gain, const char *condition)
{
    if (gain.speedup < NOTABLE_SPEEDUP) {
        return false;
    }
    text_append(text, "%s%.2fx %s (80%% from %zu loop%s)", *text ? ", " : "up to ", gain.speedup,
                condition, gain.loops_for_80, text_plural(gain.loops_for_80));
    return gain.unjudged_share >= NOTABLE_SHARE;
}

/* The summary has no line to spare, so beside the time that waits there is only the main gain. */
char *prospects_describe_gains(const prospects *outlook)
{
    double waiting =
        outlook->bound_shares[BOUND_MEMORY] + outlook->bound_shares[BOUND_MEMORY_LATENCY];
    run_gain vectorised = outlook->vectorised;
    char *text = NULL;
    bool assumes_l1 = false;
    if (waiting < NOTABLE_SHARE) {
        assumes_l1 = describe_gain(&text, vectorised, "at full vector width");
        assumes_l1 |=
            describe_gain(&text, outlook->without_integers, "without scalar integer work");
    } else {
        text = text_format("%.0f%% waits for memory", 100 * waiting);
        if (vectorised.speedup >= NOTABLE_SPEEDUP) {
            text_append(&text, "; up to %.2fx at full vector width", vectorised.speedup);
            assumes_l1 = vectorised.unjudged_share >= NOTABLE_SHARE;
        }
    }
    if (assumes_l1) {
        text_append(&text, ", if data is in L1");
    }
    return text;
}

char *prospects_describe_position(source_position position)
{
    return position.file && position.line
               ? text_format("%s:%" PRIu32, text_base_name(position.file), position.line)
               : NULL;
}

char *prospects_describe_action(const prospect_action *action)
{
    const char *function = action->loop->function;
    char *place = prospects_describe_position(action->item->position);
    place = place ? place : text_copy_span(function, strcspn(function + 1, "(") + 1);
    char *text = text_format("%s: loop %s (%s)", action->item->headline,
                             chosen_loop_id(action->loop), place);
    free(place);
    return text;
}
