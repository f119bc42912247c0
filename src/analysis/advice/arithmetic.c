/* Advice on costly or needless arithmetic. */
#include <inttypes.h>
#include <string.h>

#include "analysis/advice/rules.h"
#include "analysis/math_functions.h"
#include "base/memory.h"

/* Rough costs in simple instructions, for a loop without samples. */
static const double DIVIDE_WEIGHT = 16;
static const double CALL_WEIGHT = 80;
static const double LEAST_DIVIDE_STAKE = 0.07;

static uint32_t number_of(const loop_body *body, const body_step *step)
{
    return (uint32_t)(step - body->steps.items);
}

/* How the step's result is used, past any copies. */
typedef struct {
    uint32_t count;
    uint32_t kinds; /* a bit for each operation_kind; a store counts as a move */
    uint32_t last;
} usage;

static usage usage_of(const loop_body *body, const body_step *step)
{
    usage found = {0};
    bool *holds = memory_new(body->steps.count, sizeof *holds);
    holds[number_of(body, step)] = true;
    for (size_t i = 0; i < body->dependences.count; i++) {
        const dependence *link = &body->dependences.items[i];
        const body_step *user = &body->steps.items[link->to];
        if (!holds[link->from] || link->is_carried) {
            continue;
        }
        if (user->work.kind == OPERATION_MOVE &&
            (!user->work.access.stores || user->is_stack_slot)) {
            holds[link->to] = true;
        } else {
            found = (usage){found.count + 1, found.kinds | 1U << user->work.kind, link->to};
        }
    }
    free(holds);
    return found;
}

/* A fused add takes longer than a plain one on some CPUs, so it does not help a chain of adds. */
static bool step_could_fuse(const loop_body *body, const body_step *step)
{
    if (step->work.kind != OPERATION_MULTIPLY || !step->work.flops) {
        return false;
    }
    usage use = usage_of(body, step);
    if (use.count != 1 || use.kinds != 1U << OPERATION_ADD) {
        return false;
    }
    uint32_t cycle = body->step_chains[use.last];
    bool is_accumulated = cycle != NO_INDEX && body->step_chains[number_of(body, step)] != cycle;
    return body->steps.items[use.last].work.lanes == step->work.lanes &&
           (!is_accumulated ||
            (step->work.is_legacy && body->chains.items[cycle].kind == CHAIN_REDUCTION));
}

bool advise_on_fma(const subject *about, advice *item)
{
    const loop_body *body = about->body;
    if (!about->loop->cpu.has_fma || body->mix.vector[OPERATION_MULTIPLY_ADD].count) {
        return false;
    }
    step_census pairs = traits_census(body, step_could_fuse);
    if (!pairs.count || pairs.leading->work.element_bytes > 8 ||
        register_list_holds(&pairs.leading->work.writes, REGISTER_X87)) {
        return false;
    }
    char *count = advice_count(pairs.count, "product");
    bool is_legacy = pairs.leading->work.is_legacy;
    item->position = subject_position(about, pairs.leading);
    item->headline = text_copy("Use fused multiply-add");
    item->evidence = text_format("%s an iteration go%s straight into an add, which the CPU can do "
                                 "in one instruction%s",
                                 count, pairs.count == 1 ? "es" : "",
                                 is_legacy ? "; the code is built for CPUs that cannot" : "");
    item->remedy = text_format("Build with %s %s", about->say.native, about->say.contract);
    item->changes_rounding = true;
    item->stake = (double)pairs.count / (double)body->steps.count;
    free(count);
    return true;
}

static bool step_divides(const loop_body *body, const body_step *step)
{
    (void)body;
    return step->work.kind == OPERATION_DIVIDE || step->work.kind == OPERATION_SQUARE_ROOT;
}

static bool step_has_fixed_divisor(const loop_body *body, const body_step *step)
{
    (void)body;
    return step->has_fixed_divisor;
}

static bool step_is_compared_root(const loop_body *body, const body_step *step)
{
    uint32_t ordering = 1U << OPERATION_COMPARE | 1U << OPERATION_MIN_MAX | 1U << OPERATION_LOGIC;
    uint32_t kinds = step->work.kind == OPERATION_SQUARE_ROOT ? usage_of(body, step).kinds : 0;
    return (kinds & ~(1U << OPERATION_LOGIC)) && !(kinds & ~ordering);
}

static void name_divides(char **text, kind_tally tally, const char *sort, const char *noun)
{
    if (tally.count) {
        text_append(text, "%s%" PRIu32 " %s %s%s", *text ? " and " : "", tally.count,
                    sort           ? sort
                    : tally.packed ? "packed"
                                   : "scalar",
                    noun, text_plural(tally.count));
    }
}

static void remedy_divides(const subject *about, const body_step *leading, advice *item)
{
    const loop_body *body = about->body;
    step_census compared = traits_census(body, step_is_compared_root);
    step_census fixed = traits_census(body, step_has_fixed_divisor);
    uint32_t divides = body->mix.vector[OPERATION_DIVIDE].count;
    const body_step *step = compared.count ? compared.leading
                            : fixed.count  ? fixed.leading
                                           : leading;
    item->position = subject_position(about, step);
    item->changes_rounding = step->work.is_float;
    if (compared.count) {
        item->headline = text_copy("Compare squares, and drop the square root");
        item->remedy = text_copy("The root is only compared, so compare the squares, and take one "
                                 "root after the loop if it is needed");
    } else if (!step->work.is_float) {
        item->headline = text_copy("Avoid the integer divide");
        item->remedy = text_copy("Make the divisor a compile-time constant or a power of two, or "
                                 "keep a counter that wraps in place of a remainder");
    } else if (fixed.count) {
        item->headline = text_copy("Multiply by the reciprocal");
        item->remedy = text_copy("The divisor does not change in the loop: compute its reciprocal "
                                 "once, and multiply");
    } else {
        item->headline = text_copy(divides ? "Divide less" : "Take fewer square roots");
        item->remedy = text_format(
            "%s%s",
            divides > 1 ? "Share one reciprocal among quotients with a common divisor. " : "",
            step->work.element_bytes == 8
                ? "Single precision is about twice as fast at this, where it is accurate enough"
                : "A reciprocal estimate with one Newton step is faster, where that is accurate "
                  "enough");
        if (!step->work.is_packed && !body->shape->has_children) {
            text_append(&item->remedy, ", and vector code does several at the cost of one or two");
        }
    }
    if (traits_guards_errno(body) && !compared.count) {
        text_append(&item->remedy,
                    ". %s removes the errno check that keeps sqrt scalar, and "
                    "changes no result",
                    about->say.no_errno);
    }
}

bool advise_on_divides(const subject *about, advice *item)
{
    const loop_body *body = about->body;
    step_census divides = traits_census(body, step_divides);
    if (!divides.count) {
        return false;
    }
    char *list = NULL;
    name_divides(&list, body->mix.vector[OPERATION_SQUARE_ROOT], NULL, "square root");
    name_divides(&list, body->mix.vector[OPERATION_DIVIDE], NULL, "divide");
    name_divides(&list, body->mix.general[OPERATION_DIVIDE], "integer", "divide");
    bool is_limit = about->loop->model.cpu && about->loop->model.limit == BOTTLENECK_DIVIDER;
    item->evidence = text_format("%s an iteration%s", list,
                                 is_limit ? ", and the divider sets the loop's pace" : "");
    subject_cite_samples(about, divides, &item->evidence);
    remedy_divides(about, divides.leading, item);
    item->stake = 0.7 * subject_share(about, divides, DIVIDE_WEIGHT);
    double least = is_limit ? 0.5 : LEAST_DIVIDE_STAKE;
    item->stake = item->stake > least ? item->stake : least;
    free(list);
    return true;
}

static bool is_one_of(const char *name, const char *names)
{
    char *word = text_format(" %s ", name);
    bool is_there = strstr(names, word);
    free(word);
    return is_there;
}

static void remedy_math_call(const subject *about, const char *name, advice *item)
{
    const spellings *say = &about->say;
    item->changes_rounding = true;
    if (is_one_of(name, " pow powi ")) {
        item->remedy = text_format(
            "If the exponent is a fixed whole or half number, write the power with multiplies and "
            "a square root, as x*sqrt(x) for 1.5. Otherwise %s lets the compiler call a vector "
            "form",
            say->vector_math);
    } else if (is_one_of(name, " floor ceil trunc rint nearbyint fma ")) {
        item->remedy = text_format("%s makes it one instruction", say->native);
        item->changes_rounding = false;
    } else if (is_one_of(name, " sqrt lrint ")) {
        item->remedy = text_format("-O2 %s makes it one instruction", say->no_errno);
        item->changes_rounding = false;
    } else if (is_one_of(name, " fmin fmax ")) {
        item->remedy = text_copy("If no value is NaN, a plain comparison makes it one instruction");
        item->changes_rounding = false;
    } else if (is_one_of(name, " hypot cabs ")) {
        item->remedy = text_copy("If the squares cannot overflow, write sqrt(x*x + y*y)");
    } else if (is_one_of(name, " exp log sin cos ")) {
        item->remedy = text_format("Move it out of the loop if its argument allows. Otherwise %s "
                                   "lets the compiler call a vector form",
                                   say->vector_math);
    } else {
        item->remedy = text_copy("Move it out of the loop if its argument allows. Otherwise "
                                 "tabulate it, or use a vector maths library");
    }
}

bool advise_on_math_calls(const subject *about, advice *item)
{
    step_census calls = traits_census(about->body, step_is_math_call);
    if (!calls.count) {
        return false;
    }
    const char *symbol = function_code_callee(about->body->code, calls.leading->index);
    item->position = subject_position(about, calls.leading);
    item->headline = text_format("Avoid the call to %s", symbol);
    item->evidence = text_format("It calls %s for one element at a time", symbol);
    if (calls.count > 1) {
        text_append(&item->evidence, ", among %" PRIu32 " maths calls an iteration", calls.count);
    }
    bool has_callees = about->body->code->times[calls.leading->index].callee_samples > 0;
    if (has_callees && about->samples > 0) {
        text_append(&item->evidence, "; that is %.0f%% of the loop's time with its callees",
                    100 * calls.samples / about->samples);
    }
    remedy_math_call(about, math_function_name(symbol), item);
    /* Without stacks, the samples inside the call are not known to be the loop's. */
    subject unsampled = *about;
    unsampled.samples = has_callees ? about->samples : 0;
    item->stake = 0.95 * subject_share(&unsampled, calls, CALL_WEIGHT);
    return true;
}

static bool step_converts(const loop_body *body, const body_step *step)
{
    (void)body;
    return step->work.kind == OPERATION_CONVERT;
}

static bool step_changes_precision(const loop_body *body, const body_step *step)
{
    (void)body;
    return step->work.changes_precision;
}

bool advise_on_conversions(const subject *about, advice *item)
{
    const loop_body *body = about->body;
    step_census all = traits_census(body, step_converts);
    step_census mixed = traits_census(body, step_changes_precision);
    if (!all.count) {
        return false;
    }
    step_census shown = mixed.count ? mixed : all;
    char *count = advice_count(shown.count, "conversion");
    item->position = subject_position(about, shown.leading);
    item->evidence = text_format("%s an iteration between %s", count,
                                 mixed.count ? "single and double precision"
                                             : "integers and floating-point numbers");
    if (mixed.count) {
        item->headline = text_copy("Compute in one precision");
        item->remedy = text_copy(about->built->language == LANGUAGE_FORTRAN
                                     ? "Give the arrays, variables and constants one kind"
                                     : "Give the arrays and variables one type. With float, write "
                                       "constants as 0.5f and call sqrtf, not sqrt");
        item->changes_rounding = true;
    } else {
        item->headline = text_copy("Convert less");
        item->remedy = text_copy("Store the data in the type that it is used in, or convert it "
                                 "once before the loop");
    }
    /* One conversion of a counter or an index is ordinary. */
    double share = (double)all.count / (double)body->steps.count;
    item->stake = mixed.count ? share : share >= 0.1 ? share / 2 : 0;
    free(count);
    return true;
}
