/* Advice on whether, and how widely, a loop is vectorised. */
#include <inttypes.h>
#include <string.h>

#include "analysis/advice/rules.h"

/* Behind an obstacle that has advice of its own, or that nothing removes. */
static const double BLOCKED_STAKE = 0.06;

/* Why the recorded flags leave the vectoriser off, as a new string; or NULL. */
static char *blame_flags(const toolchain *built)
{
    const char *level = toolchain_optimisation(built);
    const char *choice = toolchain_last_flag(
        built, "-fno-tree-vectorize -fno-tree-loop-vectorize -fno-vectorize -ftree-vectorize "
               "-ftree-loop-vectorize -fvectorize -no-vec");
    if (choice) {
        return strstr(choice, "no-") ? text_format("it was built with %s", choice) : NULL;
    }
    if (!level || text_equal(level, "-O3") || text_equal(level, "-Ofast")) {
        return NULL;
    }
    if (text_equal(level, "-O2")) {
        return built->family == COMPILER_GCC
                   ? text_copy("gcc vectorises few loops at -O2, which it was built with")
                   : NULL;
    }
    return text_format("it was built with %s", level);
}

static void add_obstacle(char **list, bool is_present, const char *what)
{
    if (is_present) {
        text_append(list, "%s%s", *list ? ", " : "", what);
    }
}

static char *list_obstacles(const loop_body *body)
{
    size_t gaps = traits_count_streams(body, STREAM_CONSTANT) +
                  traits_count_streams(body, STREAM_RUN_TIME) +
                  traits_count_streams(body, STREAM_IRREGULAR);
    char *list = NULL;
    add_obstacle(&list, traits_census(body, step_is_math_call).count, "a maths call");
    add_obstacle(&list, traits_census(body, step_is_other_call).count, "a function call");
    add_obstacle(&list, traits_census(body, step_is_atomic).count, "an atomic update");
    bool exits_on_data = traits_census(body, step_is_data_exit).count;
    add_obstacle(&list, exits_on_data, "an early exit");
    add_obstacle(&list,
                 !exits_on_data && body->unroll == 1 && traits_census(body, step_is_exit).count > 1,
                 "a second way out of the loop (such as a bounds check)");
    add_obstacle(&list, body->fallbacks[FALLBACK_GROWTH],
                 "push_back (resize first and assign by index)");
    add_obstacle(&list, traits_count_streams(body, STREAM_INDIRECT), "indirect access");
    add_obstacle(&list, gaps, "access that is not contiguous");
    add_obstacle(&list, traits_census(body, step_is_data_branch).count, "a branch on the data");
    add_obstacle(&list, traits_guards_errno(body), "the errno check of sqrt");
    add_obstacle(&list, traits_find_chain(body, CHAIN_ORDERED_REDUCTION), "an ordered reduction");
    return list;
}

/* Integer code is a candidate only when it runs straight over arrays. */
static bool is_candidate(const subject *about)
{
    const loop_body *body = about->body;
    if (body->shape->has_children || body->is_vectorised) {
        return false;
    }
    return body->mix.flops || traits_census(body, step_is_math_call).count ||
           (traits_count_streams(body, STREAM_UNIT) && !subject_resists_vectors(about));
}

static void explain_recurrence(const subject *about, const chain *cycle, advice *item)
{
    item->headline = text_copy("Break the recurrence");
    item->position = subject_position(about, &about->body->steps.items[cycle->first_step]);
    text_append(&item->evidence, ", and each iteration needs the result of the one before");
    item->remedy = text_copy("No flag vectorises a recurrence. Compute the value from the index if "
                             "it has a closed form, or run several independent ones side by side "
                             "by making an outer loop the inner one");
    bool is_limit = about->loop->model.cpu && about->loop->model.limit == BOTTLENECK_LATENCY;
    item->stake = is_limit ? 0.3 : BLOCKED_STAKE;
}

static bool step_rounds(const loop_body *body, const body_step *step)
{
    (void)body;
    return step->work.kind == OPERATION_OTHER_ARITHMETIC && step->work.is_float;
}

/* What to build with, as a new string. */
static char *list_vector_flags(const subject *about)
{
    const loop_body *body = about->body;
    bool may_trap = (body->mix.flops && traits_census(body, step_is_data_branch).count) ||
                    traits_census(body, step_rounds).count;
    char *flags = text_format("-O3 %s%s", about->say.native, may_trap ? about->say.speculate : "");
    if (traits_guards_errno(body)) {
        text_append(&flags, " %s", about->say.no_errno);
    }
    if (body->fallbacks[FALLBACK_COMPLEX]) {
        text_append(&flags, " %s", about->say.plain_complex);
    }
    return flags;
}

static void suggest_vectorising(const subject *about, const char *flags, advice *item)
{
    const spellings *say = &about->say;
    if (about->body->fallbacks[FALLBACK_COMPLEX]) {
        text_append(&item->evidence, ", since each complex product is checked for NaN");
        item->changes_rounding = true;
    } else if (flags) {
        text_append(&item->evidence, ": %s", flags);
    }
    if (flags || !about->built->flags.count || about->body->fallbacks[FALLBACK_COMPLEX] ||
        traits_census(about->body, step_rounds).count) {
        char *wanted = list_vector_flags(about);
        text_append(&item->remedy, "Build with %s%s. If it stays scalar and the", wanted,
                    flags && strstr(flags, "no-") ? " and without that flag" : "");
        free(wanted);
    } else {
        text_append(&item->remedy, "If the");
    }
    text_append(&item->remedy, " iterations are independent, say so with `%s` and %s", say->simd,
                say->simd_flag);
    if (say->independent && about->body->mix.stores.count) {
        text_append(&item->remedy, ", or declare the pointers `%s`", say->independent);
    }
    text_append(&item->remedy, ". %s gives the compiler's reason", say->report);
    item->stake = 0.9 * subject_vector_stake(about);
    item->stake = item->stake > BLOCKED_STAKE ? item->stake : BLOCKED_STAKE;
}

bool advise_on_scalar_code(const subject *about, advice *item)
{
    if (!is_candidate(about)) {
        return false;
    }
    const loop_body *body = about->body;
    item->evidence = text_copy(body->mix.packed_flops ? "The loop works mostly on single elements"
                                                      : "The loop works on one element at a time");
    const chain *cycle = traits_find_chain(body, CHAIN_RECURRENCE);
    if (cycle) {
        explain_recurrence(about, cycle, item);
        return true;
    }
    item->headline = text_copy("Vectorise it");
    char *obstacles = list_obstacles(body);
    char *flags = blame_flags(about->built);
    if (obstacles) {
        text_append(&item->evidence, ". In the way: %s%s%s", obstacles, flags ? "; and " : "",
                    flags ? flags : "");
        char *wanted = list_vector_flags(about);
        item->remedy = text_format("Remove %s first, then build with %s",
                                   flags || strchr(obstacles, ',') ? "those" : "that", wanted);
        free(wanted);
        item->stake = BLOCKED_STAKE;
        item->is_blocked = true;
    } else {
        suggest_vectorising(about, flags, item);
    }
    free(flags);
    free(obstacles);
    return true;
}

static const char *reduction_operator(const loop_body *body, const chain *cycle)
{
    if (cycle->is_extremum) {
        return "max";
    }
    return body->steps.items[cycle->first_step].work.kind == OPERATION_MULTIPLY ? "*" : "+";
}

bool advise_on_reduction(const subject *about, advice *item)
{
    const loop_body *body = about->body;
    const loop_model *model = &about->loop->model;
    const chain *cycle = traits_find_chain(body, CHAIN_ORDERED_REDUCTION);
    if (!cycle) {
        return false;
    }
    const body_step *step = &body->steps.items[cycle->first_step];
    const char *symbol = reduction_operator(body, cycle);
    const char *noun = cycle->is_extremum ? "minimum or maximum"
                       : *symbol == '*'   ? "product"
                                          : "sum";
    bool is_limit = model->cpu && model->limit == BOTTLENECK_LATENCY;
    item->position = subject_position(about, step);
    item->headline = text_format("Let the compiler reorder the %s", noun);
    item->evidence = text_format(
        "The %s takes its terms one at a time%s, each waiting for the last%s", noun,
        step->work.is_ordered ? " (fadda)" : "", is_limit ? ", and that sets the loop's pace" : "");
    if (cycle->passes_memory) {
        item->remedy = text_format("Keep the %s in a local variable. ", noun);
    }
    if (cycle->is_extremum && about->built->family == COMPILER_CLANG) {
        /* It ignores the directive for these. */
        text_append(&item->remedy, "If no value is NaN, build with %s", about->say.reassociate);
    } else {
        text_append(&item->remedy,
                    "Put `%s reduction(%s:NAME)`%s on the loop and build with %s, or build with %s",
                    about->say.simd, symbol, cycle->is_extremum ? ", or `min`," : "",
                    about->say.simd_flag, about->say.reassociate);
    }
    item->changes_rounding = !cycle->is_extremum;
    bool is_blocked =
        subject_resists_vectors(about) || traits_census(body, step_is_math_call).count;
    item->is_blocked = is_blocked && !is_limit;
    item->stake = !is_blocked ? subject_vector_stake(about) : is_limit ? 0.2 : 0;
    item->stake = item->stake > BLOCKED_STAKE ? item->stake : 0.9 * BLOCKED_STAKE;
    return true;
}

bool advise_on_width(const subject *about, advice *item)
{
    const loop_body *body = about->body;
    uint32_t offered = about->loop->cpu.vector_bits;
    uint32_t used = body->mix.packed_bits;
    if (body->shape->has_children || !body->is_vectorised || used >= offered ||
        traits_census(body, step_is_scalable).count ||
        traits_census(body, step_is_other_call).count ||
        traits_find_chain(body, CHAIN_ORDERED_REDUCTION) ||
        traits_find_chain(body, CHAIN_RECURRENCE)) {
        return false;
    }
    const char *target = toolchain_last_flag(about->built, "-march= -mcpu=");
    const char *preference = toolchain_last_flag(about->built, "-mprefer-vector-width=");
    item->headline = text_format("Use %" PRIu32 "-bit vectors", offered);
    item->evidence =
        text_format("Its vectors have %" PRIu32 " bits, and the CPU has %" PRIu32, used, offered);
    if (target || preference) {
        text_append(&item->evidence, "; it was built with %s", preference ? preference : target);
    }
    item->stake = 0.8 * subject_vector_stake(about);
    if (about->loop->cpu.isa == ISA_X86_64 && used == 256) {
        item->remedy = text_format("Try %s %s, and measure: some CPUs lower their clock for 512 "
                                   "bits, and others split them in two",
                                   about->say.native, about->say.widest);
        item->stake /= 3;
    } else {
        item->remedy = text_format("Build with -O3 %s%s. If the width stays, the compiler only "
                                   "paired statements, and `%s` may vectorise the loop itself",
                                   about->say.native, preference ? " and without that flag" : "",
                                   about->say.simd);
    }
    item->stake = item->stake > BLOCKED_STAKE ? item->stake : BLOCKED_STAKE;
    return true;
}

bool advise_on_chain(const subject *about, advice *item)
{
    const loop_model *model = &about->loop->model;
    const chain *cycle = traits_find_chain(about->body, CHAIN_REDUCTION);
    if (!cycle || !cycle->is_float || !model->cpu || model->limit != BOTTLENECK_LATENCY ||
        about->body->chains.count > 2 || traits_find_chain(about->body, CHAIN_ORDERED_REDUCTION)) {
        return false;
    }
    item->position = subject_position(about, &about->body->steps.items[cycle->first_step]);
    item->headline = text_copy("Keep several partial results");
    item->evidence = text_format("The reduction is vectorised, but waits %.1f cycles an iteration "
                                 "for its own last result",
                                 model->cycles);
    item->remedy = text_format(
        "Keep 4 to 8 partial results and combine them after the loop%s",
        about->built->family == COMPILER_GCC
            ? "; or try -funroll-loops -fvariable-expansion-in-unroller with -ffast-math"
            : "");
    item->changes_rounding = !cycle->is_extremum;
    item->stake = 0.3;
    return true;
}
