/* A reviewed loop for people: the advice first, then the facts behind it. */
#include <inttypes.h>
#include <string.h>

#include "analysis/traits.h"
#include "report/columns.h"
#include "report/explain/parts.h"
#include "report/explain/prospects.h"
#include "report/roofline/loop_verdict.h"

enum { BRIEF_ADVICE = 3 };

static const double NOTABLE_GAIN = 1.1;
static const double WHOLE_PATH_SHARE = 0.95;

static const char *separator(const char *text, const char *between)
{
    return text ? between : "";
}

static char *describe_heading(const chosen_loop *loop)
{
    const function_loop *shape = loop->review->body->shape;
    char *text = text_format("Loop %s", chosen_loop_id(loop));
    if (shape->file) {
        text_append(&text, " at %s:%" PRIu32, text_base_name(shape->file), shape->line_first);
    }
    if (shape->line_last > shape->line_first) {
        text_append(&text, "-%" PRIu32, shape->line_last);
    }
    text_append(&text, " in %s", loop->function);
    return text;
}

static char *describe_time(const selection *chosen, const chosen_loop *loop)
{
    if (!chosen->whole) {
        return NULL;
    }
    const row_source row = {.threads = chosen->whole, .sums = &loop->sums};
    char *text = text_format("%.1f%% +/- %.1f, %.2f s", columns_self_pct(&row).real,
                             columns_self_pct_error(&row).real, loop->sums.self_s);
    if (loop->sums.total_s > 1.05 * loop->sums.self_s) {
        text_append(&text, "; %.1f%% with what it holds and calls", columns_total_pct(&row).real);
    }
    if (loop->review->body->stray_samples > 0) {
        text_append(&text, "; %.2f s more in its set-up and unrolled remainder",
                    loop->review->body->stray_samples / chosen->whole->rate_hz);
    }
    return text;
}

static char *describe_versions(const chosen_loop *loop)
{
    const loop_body *body = loop->review->body;
    const loop_body *all = loop->review->function->bodies;
    if (body->role == ROLE_ONLY) {
        return NULL;
    }
    char *text = text_format("this is the %s version", name_of_role(body->role));
    size_t others = 0;
    for (uint32_t i = 0; i < body->code->loops->count; i++) {
        if (all[i].main_version == body->main_version && i != body->loop) {
            text_append(&text, "%s%s %s", others++ ? ", " : "; also ", name_of_role(all[i].role),
                        loop->siblings[i].id);
        }
    }
    return text;
}

static void add_advice(page *sheet, const chosen_loop *loop, bool is_brief)
{
    const advice_list *list = &loop->review->advice;
    char *rest = NULL;
    for (size_t i = 0; i < list->count; i++) {
        const advice *item = &list->items[i];
        if (is_brief && i >= BRIEF_ADVICE) {
            text_append(&rest, "%s%s", rest ? ", " : "Of less weight: ", item->code);
            continue;
        }
        char *place = prospects_describe_position(item->position);
        page_add_labelled(sheet, page_text(sheet, "%s%zu", i ? "       " : "Advice ", i % 9 + 1),
                          page_text(sheet, "%s (%s%s%s). %s", item->headline, item->code,
                                    separator(place, ", "), place ? place : "",
                                    advice_message(sheet, item)));
        free(place);
    }
    page_add_labelled(sheet, "", page_take(sheet, rest));
    if (!loop->review->wants_advice) {
        page_add_labelled(sheet, "Advice",
                          page_text(sheet,
                                    "this is %s's own code, so the gain lies in calling it "
                                    "less; --view tree --callers %s shows who does",
                                    loop->module, chosen_loop_id(loop)));
    } else if (!list->count && loop->review->body->is_decoded) {
        page_add_labelled(sheet, "Advice", "none");
    }
}

static char *describe_work(const loop_body *body)
{
    const instruction_mix *mix = &body->mix;
    char *text =
        text_format("%zu instruction%s", body->steps.count, text_plural(body->steps.count));
    if (body->is_decoded) {
        text_append(&text, ", %" PRIu32 " FLOP%s, %" PRIu32 " bytes loaded, %" PRIu32 " stored",
                    mix->flops, text_plural(mix->flops), mix->load_bytes, mix->store_bytes);
    }
    if (mix->flops && mix->load_bytes + mix->store_bytes) {
        text_append(&text, " (%.2g FLOP/byte)",
                    (double)mix->flops / (mix->load_bytes + mix->store_bytes));
    }
    if (body->shape && body->shape->has_children) {
        text_append(&text, ", without its nested loops");
    }
    if (body->samples > 0 && body->path_samples < WHOLE_PATH_SHARE * body->samples) {
        text_append(&text, "; this path has %.0f%% of the samples",
                    100 * body->path_samples / body->samples);
    }
    return text;
}

static void describe_tally(char **text, kind_tally counted, const char *name, bool is_scalar_loop)
{
    if (!counted.count) {
        return;
    }
    text_append(text, "%s%" PRIu32 " %s", separator(*text, ", "), counted.count, name);
    if (is_scalar_loop && counted.packed) {
        text_append(text, " (%" PRIu32 " packed)", counted.packed);
    } else if (!is_scalar_loop && counted.packed < counted.count) {
        text_append(text, " (%" PRIu32 " scalar)", counted.count - counted.packed);
    }
}

static char *describe_mix(const loop_body *body)
{
    const instruction_mix *mix = &body->mix;
    char *text = NULL;
    uint32_t general = 0;
    for (operation_kind kind = OPERATION_ADD; kind <= OPERATION_CONVERT; kind++) {
        kind_tally counted = mix->vector[kind];
        if (kind == OPERATION_LOGIC || kind == OPERATION_SHUFFLE) {
            counted.packed = body->is_vectorised ? counted.count : 0;
        }
        describe_tally(&text, counted, name_of_work(kind), !body->is_vectorised);
        general += mix->general[kind].count;
    }
    describe_tally(&text, mix->loads, "load", !body->is_vectorised);
    describe_tally(&text, mix->stores, "store", !body->is_vectorised);
    describe_tally(&text, (kind_tally){.count = general}, "integer", true);
    describe_tally(&text, mix->general[OPERATION_BRANCH], "branch", true);
    describe_tally(&text, mix->general[OPERATION_CALL], "call", true);
    return text;
}

static char *describe_vectors(const loop_review *loop)
{
    const loop_body *body = loop->body;
    uint32_t bits = body->mix.packed_bits ? body->mix.packed_bits : body->use.widest_bits;
    char *text = body->is_vectorised      ? text_format("%" PRIu32 " bits", bits)
                 : body->mix.packed_flops ? text_copy("mostly scalar")
                                          : text_copy("scalar");
    if (body->is_vectorised && loop->cpu.vector_bits >= bits) {
        text_append(&text, " of the CPU's %" PRIu32, loop->cpu.vector_bits);
    }
    if (body->unroll > 1) {
        text_append(&text, ", unrolled %" PRIu32 " times", body->unroll);
    }
    if (body->elements > 1) {
        text_append(&text, ", %" PRIu32 " elements an iteration", body->elements);
    }
    return text;
}

static char *describe_memory(const loop_body *body)
{
    static const char *const PHRASES[STREAM_KIND_COUNT] = {
        "fixed",    "contiguous", "with a constant stride", "with a run-time stride",
        "indirect", "irregular"};
    char *text = NULL;
    for (stream_kind kind = STREAM_UNIT; kind < STREAM_KIND_COUNT; kind++) {
        size_t count = traits_count_streams(body, kind);
        if (count) {
            text_append(&text, "%s%zu %s", text ? ", " : "streams: ", count, PHRASES[kind]);
        }
    }
    if (body->mix.gathers) {
        text_append(&text, "%sgathers and scatters: %" PRIu32, separator(text, "; "),
                    body->mix.gathers);
    }
    if (body->mix.spills || body->mix.reloads) {
        text_append(&text, "%sstack: %" PRIu32 " stored, %" PRIu32 " loaded", separator(text, "; "),
                    body->mix.spills, body->mix.reloads);
    }
    return text;
}

static char *describe_chains(const loop_body *body)
{
    static const char *const PHRASES[CHAIN_KIND_COUNT] = {"ordered reduction", "vector reduction",
                                                          "recurrence", "pointer chase"};
    char *text = NULL;
    for (chain_kind kind = 0; kind < CHAIN_KIND_COUNT; kind++) {
        size_t count = 0;
        for (size_t i = 0; i < body->chains.count; i++) {
            count += body->chains.items[i].kind == kind;
        }
        if (count) {
            text_append(&text, "%s%zu %s%s", separator(text, ", "), count, PHRASES[kind],
                        text_plural(count));
        }
    }
    return text;
}

static char *describe_model(const loop_model *model)
{
    if (!model->cpu) {
        return text_format("none: %s", model->note);
    }
    char *text = text_format("%.1f cycles an iteration on %s, limited by the %s", model->cycles,
                             model->cpu, name_of_bottleneck(model->limit));
    const char *caveats[MOST_CAVEATS];
    for (size_t i = 0, count = model_caveats(model, caveats); i < count; i++) {
        text_append(&text, "; %s", caveats[i]);
    }
    return text;
}

static void describe_gain(char **text, const selection *chosen, const chosen_loop *loop,
                          double gain, const char *condition)
{
    if (gain < NOTABLE_GAIN) {
        return;
    }
    text_append(text, "%s%.1fx %s", *text ? ", " : "up to ", gain, condition);
    if (chosen->whole) {
        text_append(text, " (whole run %.2fx)",
                    prospects_run_speedup(chosen->whole, loop->sums.self_s, gain));
    }
}

static char *describe_gains(const selection *chosen, const chosen_loop *loop)
{
    const loop_model *model = &loop->review->model;
    char *text = NULL;
    describe_gain(&text, chosen, loop, model->gain_vectorised, "at full vector width");
    describe_gain(&text, chosen, loop, model->gain_without_integers, "without scalar integer work");
    return text;
}

static bool bears_on_speed(const char *flag)
{
    static const char *const PARTS[] = {"-O",    "-march", "-mcpu",  "-mavx", "-mfma", "vector",
                                        "-math", "-fp-",   "unroll", "-flto", "-xHost"};
    for (size_t i = 0; i < sizeof PARTS / sizeof *PARTS; i++) {
        if (strstr(flag, PARTS[i]) && !strchr(flag, '/') && !text_starts_with(flag, "-mno-")) {
            return true;
        }
    }
    return false;
}

static char *describe_build(const toolchain *built)
{
    char *text = text_copy(built->compiler ? built->compiler : "compiler unknown");
    const char *target = toolchain_last_flag(built, "-march= -mcpu=");
    bool is_generic = !target || text_equal(target, "-march=x86-64");
    for (size_t i = 0; i < built->flags.count; i++) {
        const char *flag = built->flags.items[i];
        bool is_implied =
            !is_generic && (text_starts_with(flag, "-mavx") || text_equal(flag, "-mfma"));
        if (bears_on_speed(flag) && !is_implied) {
            text_append(&text, " %s", flag);
        }
    }
    if (!built->flags.count) {
        text_append(&text, "; flags unknown");
    }
    return text;
}

void loop_prose_add(page *sheet, const selection *chosen, const chosen_loop *loop, bool is_brief)
{
    const loop_review *reviewed = loop->review;
    const loop_body *body = reviewed->body;
    page_add_heading(sheet, page_take(sheet, describe_heading(loop)));
    page_add_labelled(sheet, "Time", page_take(sheet, describe_time(chosen, loop)));
    add_advice(sheet, loop, is_brief);
    const struct {
        const char *label;
        char *text;
    } facts[] = {
        {"Versions", describe_versions(loop)},
        {"Work", describe_work(body)},
        {"Mix", describe_mix(body)},
        {"Vectors", describe_vectors(reviewed)},
        {"Memory", describe_memory(body)},
        {"Chains", describe_chains(body)},
        {"Trips", loop_measured_describe_trips(&reviewed->measured)},
        {"Rate", chosen->whole ? loop_measured_describe(&reviewed->measured) : NULL},
        {"Model", describe_model(&reviewed->model)},
        {"Bound", loop_verdict_describe(sheet, reviewed)},
        {"Gain", describe_gains(chosen, loop)},
        {"Built", describe_build(&reviewed->function->built)},
    };
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++) {
        page_add_labelled(sheet, facts[i].label, page_take(sheet, facts[i].text));
    }
}

void loop_prose_add_body(page *sheet, const chosen_body *body)
{
    char *place = prospects_describe_position(body->label.position);
    page_add_heading(sheet, page_text(sheet, "Body of %s%s%s", body->label.name,
                                      separator(place, " at "), place ? place : ""));
    free(place);
    size_t loops = body->reviewed->code->loops->count;
    char *scope = text_copy("every instruction once, on all paths");
    if (loops) {
        text_append(&scope, ", outside its %zu loop%s", loops, text_plural(loops));
    }
    page_add_labelled(sheet, "Counted", page_take(sheet, scope));
    page_add_labelled(sheet, "Work", page_take(sheet, describe_work(&body->rest)));
    page_add_labelled(sheet, "Mix", page_take(sheet, describe_mix(&body->rest)));
    page_add_labelled(sheet, "Built", page_take(sheet, describe_build(&body->reviewed->built)));
}
