#include <inttypes.h>

#include "base/shell.h"
#include "report/explain/parts.h"
#include "report/explain/prospects.h"
#include "report/facts.h"
#include "report/roofline/limits_page.h"

/* Of the run's time. The first loop is shown in any case. */
static const double LEAST_SHOWN_SHARE = 0.005;

static bool has_listing(const explanation_options *options, const chosen_loop *loop)
{
    return options->listings == LISTING_ALL ||
           (options->listings == LISTING_INNERMOST && !loop->review->body->shape->has_children);
}

typedef ARRAY(const chosen_loop *) loop_list;

/* Unless they are asked for, people are not shown the loops in which MPI and OpenMP wait. */
static loop_list choose_shown(const selection *chosen, const explanation_options *options)
{
    bool shows_all = !options->is_for_people || options->top == SIZE_MAX;
    bool is_usual = !shows_all && !options->top && !chosen->is_filtered;
    size_t most = is_usual                     ? EXPLANATION_USUAL_LOOPS
                  : shows_all || !options->top ? SIZE_MAX
                                               : options->top;
    loop_list shown = {0};
    for (size_t i = 0; i < chosen->loops.count && shown.count < most; i++) {
        const chosen_loop *loop = &chosen->loops.items[i];
        bool is_slight =
            is_usual && shown.count &&
            loop->sums.self_s + loop->review->body->stray_samples / chosen->whole->rate_hz <
                LEAST_SHOWN_SHARE * chosen->whole->base_s;
        if (shows_all || chosen->is_filtered || (!is_slight && !chosen_loop_is_waiting(loop))) {
            ARRAY_PUSH(&shown, loop);
        }
    }
    return shown;
}

static void add_warnings(page *sheet, const selection *chosen, const loop_list *shown)
{
    const review *batch = chosen->batch;
    if (batch->decoding_fault.message) {
        page_warn(sheet, "no-disassembler",
                  page_text(sheet, "aarch64 loops have no FLOPs, bytes, streams or advice: %s",
                            batch->decoding_fault.message));
    }
    if (chosen->count_fault.message) {
        page_warn(sheet, "counts-unused", page_text(sheet, "%s", chosen->count_fault.message));
    }
    if (batch->model_fault.message) {
        page_warn(sheet, "no-model",
                  page_text(sheet, "no cycles and no gains are estimated: %s",
                            batch->model_fault.message));
    }
    for (size_t i = 0; i < shown->count; i++) {
        const chosen_loop *loop = shown->items[i];
        loop_listing_warn(sheet, loop, loop->review->body->shape->file, false);
    }
}

static char *describe_cpu(const selection *chosen)
{
    const cpu_kind *cpu = &chosen->loops.items[0].review->cpu;
    const char *version = llvm_tools_version(chosen->batch->tools);
    char *text = text_copy(cpu->name ? cpu->name : "unknown; choose one with --cpu");
    if (cpu->name && !chosen->batch->options.is_cpu_chosen) {
        text_append(&text, cpu->is_stand_in ? " (standing in for %s)" : " (%s)",
                    chosen->whole ? "the run's" : "this machine's");
    }
    if (cpu->vector_bits) {
        text_append(&text, ", %" PRIu32 "-bit vectors%s", cpu->vector_bits,
                    cpu->has_fma ? ", FMA" : "");
    }
    if (version) {
        text_append(&text,
                    ". Modelled cycles and gains are estimates by %s, for data that is in the L1 "
                    "cache%s",
                    version, chosen->whole ? "; a loop's measured bound limits its gains" : "");
    }
    return text;
}

static void add_overview(page *sheet, const selection *chosen)
{
    if (chosen->whole) {
        page_add_labelled(sheet, "Run", page_take(sheet, facts_describe_group(chosen->whole)));
    }
    page_add_labelled(sheet, "CPU", page_take(sheet, describe_cpu(chosen)));
    if (chosen->whole) {
        page_add_labelled(sheet, "Roofs", page_take(sheet, limits_page_describe(&chosen->limits)));
    }
    if (chosen->is_filtered) {
        return;
    }
    prospects outlook = prospects_weigh(chosen);
    page_add_labelled(sheet, "Bound", page_take(sheet, prospects_describe_bounds(&outlook)));
    page_add_labelled(sheet, "Vectors",
                      page_take(sheet, prospects_describe_vectors(&outlook, chosen->whole)));
    page_add_labelled(sheet, "Headroom", page_take(sheet, prospects_describe_gains(&outlook)));
    for (size_t i = 0; i < outlook.action_count; i++) {
        page_add_labelled(sheet, i ? "" : "Next",
                          page_take(sheet, prospects_describe_action(&outlook.actions[i])));
    }
}

static void note_omitted(page *sheet, const selection *chosen, const loop_list *shown)
{
    size_t omitted = chosen->loops.count - shown->count;
    double omitted_s = 0;
    double waiting_s = 0;
    for (size_t i = 0, next = 0; i < chosen->loops.count; i++) {
        const chosen_loop *loop = &chosen->loops.items[i];
        if (next < shown->count && shown->items[next] == loop) {
            next++;
        } else {
            omitted_s += loop->sums.self_s;
            waiting_s += chosen_loop_is_waiting(loop) ? loop->sums.self_s : 0;
        }
    }
    char *note = text_format("... %zu more loop%s", omitted, text_plural(omitted));
    if (chosen->whole) {
        text_append(&note, " with %.1f%% of the time", 100 * omitted_s / chosen->whole->base_s);
        if (waiting_s > 0) {
            text_append(&note, " (%.1f%% inside MPI, OpenMP or locks)",
                        100 * waiting_s / chosen->whole->base_s);
        }
    }
    text_append(&note, "; --top 0 shows all");
    page_add_note(sheet, page_take(sheet, note));
}

static void add_prose(page *sheet, const selection *chosen, const explanation_options *options,
                      const loop_list *shown)
{
    if (chosen->loops.count == 0 && chosen->bodies.count) {
        return;
    }
    if (chosen->loops.count == 0) {
        page_add_note(sheet, chosen->whole
                                 ? "No samples fell in loops."
                                 : "There is no loop there. The compiler may have unrolled "
                                   "it completely, or turned it into a call.");
        return;
    }
    add_overview(sheet, chosen);
    for (size_t i = 0; i < shown->count; i++) {
        page_add_gap(sheet);
        loop_prose_add(sheet, chosen, shown->items[i], !chosen->is_filtered);
        if (has_listing(options, shown->items[i])) {
            loop_listing_add_tables(sheet, shown->items[i]);
        }
    }
    bool has_omitted = shown->count < chosen->loops.count;
    bool has_hint = options->listings == LISTING_NONE && shown->count;
    if (has_omitted || has_hint) {
        page_add_gap(sheet);
    }
    if (has_omitted) {
        note_omitted(sheet, chosen, shown);
    }
    if (has_hint) {
        page_add_note(sheet,
                      page_text(sheet, "For source and assembly: loopscope explain %s --loop %s",
                                page_take(sheet, shell_quote(options->subject)),
                                chosen_loop_id(shown->items[0])));
    }
}

static void add_data(page *sheet, const selection *chosen, const explanation_options *options)
{
    datum_add(&sheet->data, "model_tool", cell_text(llvm_tools_version(chosen->batch->tools)));
    limits_page_add_data(sheet, chosen->whole ? &chosen->limits : NULL, &sheet->data);
    datum *loops = datum_add_list(&sheet->data, "loops");
    for (size_t i = 0; i < chosen->loops.count; i++) {
        datum *object = datum_add_object(loops, NULL);
        loop_data_add(sheet, chosen, &chosen->loops.items[i], object);
        if (has_listing(options, &chosen->loops.items[i])) {
            loop_listing_add_data(sheet, &chosen->loops.items[i], object);
        }
    }
    for (size_t i = 0; i < chosen->bodies.count; i++) {
        loop_data_add_body(sheet, &chosen->bodies.items[i], datum_add_object(loops, NULL));
    }
    sheet->csv_rows = loops;
    sheet->csv_paths = LOOP_DATA_CSV_PATHS;
}

page *explanation_make(const selection *chosen, const report *run,
                       const explanation_options *options)
{
    page *sheet = page_new("explain");
    sheet->run = run;
    const text_list *command = run ? &run->loaded->command : NULL;
    sheet->title = page_text(sheet, "Explain: %s",
                             command ? page_take(sheet, shell_join(command->items, command->count))
                                     : options->subject);
    loop_list shown = choose_shown(chosen, options);
    add_warnings(sheet, chosen, &shown);
    if (options->is_for_people) {
        add_prose(sheet, chosen, options, &shown);
        for (size_t i = 0; i < chosen->bodies.count; i++) {
            page_add_gap(sheet);
            loop_prose_add_body(sheet, &chosen->bodies.items[i]);
        }
    } else {
        add_data(sheet, chosen, options);
    }
    ARRAY_FREE(&shown);
    return sheet;
}

page *explanation_of_loop(const selection *chosen, const chosen_loop *loop)
{
    page *sheet = page_new("loop");
    loop_list shown = {&loop, 1, 1};
    add_warnings(sheet, chosen, &shown);
    loop_prose_add(sheet, chosen, loop, false);
    page_add_labelled(sheet, "CPU", page_take(sheet, describe_cpu(chosen)));
    loop_listing_add_tables(sheet, loop);
    datum_add(&sheet->data, "function", cell_text(loop->function));
    return sheet;
}
