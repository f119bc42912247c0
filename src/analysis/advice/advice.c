#include <inttypes.h>
#include <math.h>

#include "analysis/advice/rules.h"
#include "base/memory.h"

/* Shares of fewer samples than this are off by more than 15 points. */
static const double ENOUGH_SAMPLES = 40;
static const double NOTABLE_SHARE = 0.15;
static const double LEAST_STAKE = 0.03;
/* Times the samples of the loop that calls it. */
static const double LARGE_CALLEE = 6;
static const double GUESSED_VECTOR_STAKE = 0.5;

/* Which versions of a source loop a rule looks at. */
typedef enum {
    FOR_ANY,
    FOR_LEADERS, /* the main version, one as wide, or one that runs more than it */
    FOR_FULL,    /* a leader that is no lesser copy of a vectorised one */
} rule_scope;

static const struct {
    const char *code;
    advice_rule *rule;
    rule_scope scope;
    bool covers_callees; /* the remedy saves their time too */
    bool speeds_up_core; /* it only makes the instructions quicker, and moves the same data */
} RULES[] = {
    {"compiler-flags", advise_on_flags, FOR_LEADERS, true, false},
    {"unoptimised", advise_on_unoptimised_code, FOR_LEADERS, false, false},
    {"math-call", advise_on_math_calls, FOR_LEADERS, true, false},
    {"remainder-loop", advise_on_remainder, FOR_ANY, true, false},
    {"not-vectorised", advise_on_unused_version, FOR_ANY, false, true},
    {"short-trip-count", advise_on_trip_count, FOR_ANY, false, false},
    {"memory-bound", advise_on_bandwidth, FOR_ANY, false, false},
    {"cache-bound", advise_on_cache, FOR_ANY, false, false},
    {"atomics", advise_on_atomics, FOR_LEADERS, true, false},
    {"scalar-reduction", advise_on_reduction, FOR_FULL, false, true},
    {"divide-sqrt", advise_on_divides, FOR_LEADERS, false, true},
    {"strided-access", advise_on_strides, FOR_LEADERS, false, false},
    {"indirect-access", advise_on_indirect_access, FOR_LEADERS, false, false},
    {"branches", advise_on_branches, FOR_LEADERS, false, false},
    {"function-call", advise_on_calls, FOR_LEADERS, false, false},
    {"not-vectorised", advise_on_scalar_code, FOR_FULL, false, true},
    {"narrow-vectors", advise_on_width, FOR_FULL, false, true},
    {"dependency-chain", advise_on_chain, FOR_FULL, false, true},
    {"conversions", advise_on_conversions, FOR_LEADERS, false, true},
    {"spills", advise_on_spills, FOR_LEADERS, false, true},
    {"no-fma", advise_on_fma, FOR_LEADERS, false, true},
};

double advice_base_samples(const loop_body *body)
{
    return body->samples + body->stray_samples + traits_census(body, step_is_call).samples;
}

source_position subject_position(const subject *about, const body_step *step)
{
    source_position own =
        step ? function_code_place(about->body->code, step->index).position : (source_position){0};
    return own.file ? own
                    : (source_position){about->body->shape->file, about->body->shape->line_first};
}

double subject_share(const subject *about, step_census census, double weight)
{
    double weighed = census.count * weight;
    return about->samples > 0
               ? census.samples / about->samples
               : weighed / ((double)about->body->steps.count - census.count + weighed);
}

void subject_cite_samples(const subject *about, step_census census, char **evidence)
{
    if (about->samples > 0 && census.samples >= NOTABLE_SHARE * about->samples) {
        text_append(evidence, "; %.0f%% of the loop's samples wait there",
                    100 * census.samples / about->samples);
    }
}

double subject_vector_stake(const subject *about)
{
    double gain = about->loop->model.gain_vectorised;
    return gain > 0 ? 1 - 1 / gain : GUESSED_VECTOR_STAKE;
}

bool subject_resists_vectors(const subject *about)
{
    const loop_body *body = about->body;
    for (size_t i = 0; i < body->streams.count; i++) {
        if (stream_kind_has_gaps(body->streams.items[i].kind)) {
            return true;
        }
    }
    return traits_find_chain(body, CHAIN_RECURRENCE) ||
           traits_census(body, step_is_other_call).count ||
           traits_census(body, step_is_data_exit).count || body->fallbacks[FALLBACK_GROWTH] ||
           traits_census(body, step_is_atomic).count;
}

char *advice_count(uint32_t count, const char *noun)
{
    return text_format("%" PRIu32 " %s%s", count, noun, text_plural(count));
}

static bool is_in_scope(const subject *about, rule_scope scope)
{
    const loop_body *body = about->body;
    bool is_peer = body == about->main ||
                   (body->role == ROLE_ALTERNATIVE && body->elements == about->main->elements &&
                    body->is_vectorised == about->main->is_vectorised);
    bool is_leader = is_peer || body->samples > about->main->samples;
    return scope == FOR_ANY ||
           (is_leader && (scope == FOR_LEADERS || is_peer || !about->main->is_vectorised));
}

/* The work of such a loop is in its callees, and its own few loads and branches do not matter. */
static bool only_dispatches(const loop_body *body)
{
    step_census calls = traits_census(body, step_is_other_call);
    return calls.count && (body->mix.flops ? calls.samples > LARGE_CALLEE * body->samples
                                           : calls.samples >= body->samples);
}

static void free_item(advice *item)
{
    free(item->headline);
    free(item->evidence);
    free(item->remedy);
}

/* What is blocked promises nothing, and stays for what it says of the obstacles. */
static bool is_worthwhile(const subject *about, bool speeds_up_core, advice *item)
{
    const loop_bound *bound = &about->loop->bound;
    if (speeds_up_core && !item->is_blocked && (bound->waits_for_data || bound->gain_limit > 0)) {
        item->stake = fmin(item->stake, 1 - 1 / fmax(1, bound->gain_limit));
    }
    return item->stake >= LEAST_STAKE;
}

/* Among equal stakes, the order of RULES holds. */
static void insert(advice_list *list, advice item)
{
    ARRAY_PUSH(list, item);
    for (size_t i = list->count - 1; i > 0 && list->items[i - 1].stake < item.stake; i--) {
        list->items[i] = list->items[i - 1];
        list->items[i - 1] = item;
    }
}

void advice_give(loop_review *loop)
{
    const loop_body *body = loop->body;
    double base = advice_base_samples(body);
    subject about = {.loop = loop,
                     .body = body,
                     .main = &loop->function->bodies[body->main_version],
                     .built = &loop->function->built,
                     .say = spellings_for(&loop->function->built, loop->cpu.isa)};
    for (size_t i = 0; body->steps.count && i < COUNT_OF(RULES); i++) {
        double samples = RULES[i].covers_callees ? base : body->samples;
        about.samples = samples >= ENOUGH_SAMPLES ? samples : 0;
        advice item = {.code = RULES[i].code, .position = subject_position(&about, NULL)};
        if (is_in_scope(&about, RULES[i].scope) &&
            (RULES[i].covers_callees || !only_dispatches(body)) && RULES[i].rule(&about, &item) &&
            is_worthwhile(&about, RULES[i].speeds_up_core, &item)) {
            item.stake *= base > 0 ? samples / base : 1;
            insert(&loop->advice, item);
        } else {
            free_item(&item);
        }
    }
}

void advice_list_free(advice_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free_item(&list->items[i]);
    }
    ARRAY_FREE(list);
}
