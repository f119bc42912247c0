/* A reviewed loop for programs. */
#include <inttypes.h>

#include "analysis/traits.h"
#include "base/memory.h"
#include "report/columns.h"
#include "report/explain/parts.h"
#include "report/explain/prospects.h"
#include "report/explain/run_counts.h"
#include "report/roofline/loop_verdict.h"

const char *const LOOP_DATA_CSV_PATHS[] = {"id",
                                           "function",
                                           "module",
                                           "file",
                                           "line_first",
                                           "line_last",
                                           "level",
                                           "role",
                                           "source_loop",
                                           "samples",
                                           "self_s",
                                           "self_pct",
                                           "self_pct_error",
                                           "instructions",
                                           "flops",
                                           "load_bytes",
                                           "store_bytes",
                                           "intensity",
                                           "vector_pct",
                                           "vector_bits",
                                           "vectorised",
                                           "unroll",
                                           "elements",
                                           "model.cpu",
                                           "model.cycles",
                                           "model.bottleneck",
                                           "gain_vectorised",
                                           "gain_no_scalar_integer",
                                           "advice_codes",
                                           "trip_count",
                                           "measured.ns_per_iteration",
                                           "measured.gflops",
                                           "measured.gbytes_per_s",
                                           "measured.error_pct",
                                           "measured.method",
                                           "measured_obstacle",
                                           "measured.cycles_per_iteration",
                                           "measured.bound",
                                           "measured.headroom",
                                           NULL};

static cell positive_real(double value)
{
    return value > 0 ? cell_real(value) : UNKNOWN_CELL;
}

static cell file_cell(page *sheet, const chosen_loop *loop, const char *file)
{
    char *moved = source_finder_move(loop->sources->moves, file);
    return cell_text(moved ? page_take(sheet, moved) : file);
}

static void add_identity(page *sheet, const chosen_loop *loop, datum *object)
{
    const loop_body *body = loop->review->body;
    const function_loop *shape = body->shape;
    datum_add(object, "id", cell_text(chosen_loop_id(loop)));
    datum_add(object, "parent",
              cell_text(shape->parent == NO_INDEX ? NULL : loop->siblings[shape->parent].id));
    datum_add(object, "function", cell_text(loop->function));
    datum_add(object, "module", cell_text(loop->module));
    datum_add(object, "module_id", cell_text(loop->module_id));
    datum_add(object, "address", cell_text(page_text(sheet, "0x%" PRIx64, shape->header)));
    datum_add(object, "file", file_cell(sheet, loop, shape->file));
    datum_add(object, "line_first", cell_unless_zero(shape->line_first));
    datum_add(object, "line_last", cell_unless_zero(shape->line_last));
    datum_add(object, "level", cell_text(function_loop_level(shape)));
    datum_add(object, "role", cell_text(name_of_role(body->role)));
    datum_add(object, "source_loop", cell_text(loop->siblings[body->main_version].id));
}

static void add_time(const selection *chosen, const chosen_loop *loop, datum *object)
{
    const row_source row = {.threads = chosen->whole, .sums = &loop->sums};
    const loop_body *body = loop->review->body;
    const column *const columns[] = {&COLUMN_SAMPLES,        &COLUMN_SELF_S,  &COLUMN_SELF_PCT,
                                     &COLUMN_SELF_PCT_ERROR, &COLUMN_TOTAL_S, &COLUMN_TOTAL_PCT};
    for (size_t i = 0; i < sizeof columns / sizeof(const column *); i++) {
        datum_add(object, columns[i]->key, chosen->whole ? columns[i]->read(&row) : UNKNOWN_CELL);
    }
    datum_add(object, "path_pct", cell_real(100 * body->path_samples / body->samples));
}

static void add_build(page *sheet, const toolchain *built, datum *object)
{
    char *flags = NULL;
    for (size_t i = 0; i < built->flags.count; i++) {
        text_append(&flags, "%s%s", i ? " " : "", built->flags.items[i]);
    }
    datum_add(object, "compiler", cell_text(built->compiler));
    datum_add(object, "language", cell_text(toolchain_language_name(built)));
    datum_add(object, "flags", cell_text(page_take(sheet, flags)));
}

static void add_counts(const loop_body *body, datum *object)
{
    enum { STACK_COUNTS = 2 };
    const instruction_mix *mix = &body->mix;
    const struct {
        const char *key;
        uint32_t value;
    } counts[] = {
        {"flops", mix->flops},
        {"load_bytes", mix->load_bytes},
        {"store_bytes", mix->store_bytes},
        {"loads", mix->loads.count},
        {"stores", mix->stores.count},
        {"fma", mix->vector[OPERATION_MULTIPLY_ADD].count},
        {"divides", mix->vector[OPERATION_DIVIDE].count + mix->general[OPERATION_DIVIDE].count},
        {"square_roots", mix->vector[OPERATION_SQUARE_ROOT].count},
        {"conversions", mix->vector[OPERATION_CONVERT].count},
        {"gathers", mix->gathers},
        {"spills", mix->spills},
        {"reloads", mix->reloads},
    };
    datum_add(object, "instructions", cell_integer((int64_t)body->steps.count));
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        /* The last ones are of stack slots, which are told apart only along a loop's path. */
        bool is_known = body->is_decoded && (body->shape || i + STACK_COUNTS < COUNT_OF(counts));
        datum_add(object, counts[i].key, is_known ? cell_integer(counts[i].value) : UNKNOWN_CELL);
    }
    datum_add(object, "calls", cell_integer(traits_census(body, step_is_call).count));
    datum_add(object, "intensity",
              cell_real((double)mix->flops / ((double)mix->load_bytes + mix->store_bytes)));
}

static void add_vector_use(const loop_review *loop, datum *object)
{
    const loop_body *body = loop->body;
    const vector_use *use = &body->use;
    datum_add(object, "vector_pct",
              cell_real(100.0 * use->packed_float_instructions / use->float_instructions));
    datum_add(object, "vector_bits", cell_integer(use->widest_bits));
    datum_add(object, "cpu_vector_bits", cell_unless_zero(loop->cpu.vector_bits));
    datum_add(object, "vectorised", cell_flag(body->is_vectorised));
    datum_add(object, "unroll", cell_unless_zero(body->unroll));
    datum_add(object, "elements", cell_unless_zero(body->elements));
}

static void add_tally(datum *list, const loop_body *body, const char *unit, const char *kind,
                      kind_tally counted)
{
    if (counted.count && body->is_decoded) {
        datum *entry = datum_add_object(list, NULL);
        datum_add(entry, "unit", cell_text(unit));
        datum_add(entry, "kind", cell_text(kind));
        datum_add(entry, "count", cell_integer(counted.count));
        datum_add(entry, "packed_pct", cell_real(100.0 * counted.packed / counted.count));
        datum_add(entry, "samples_pct", cell_real(100 * counted.samples / body->samples));
    }
}

static void add_mix(const loop_body *body, datum *list)
{
    for (operation_kind kind = 0; kind < OPERATION_KIND_COUNT; kind++) {
        add_tally(list, body, "vector", name_of_work(kind), body->mix.vector[kind]);
    }
    for (operation_kind kind = 0; kind < OPERATION_KIND_COUNT; kind++) {
        add_tally(list, body, "general", name_of_work(kind), body->mix.general[kind]);
    }
    add_tally(list, body, "memory", "load", body->mix.loads);
    add_tally(list, body, "memory", "store", body->mix.stores);
}

static cell line_of_step(const loop_body *body, uint32_t step)
{
    return cell_unless_zero(
        function_code_place(body->code, body->steps.items[step].index).position.line);
}

static cell stride_of(const stream *flow)
{
    if (flow->kind != STREAM_CONSTANT) {
        return flow->kind == STREAM_UNIT ? cell_integer(1) : UNKNOWN_CELL;
    }
    uint64_t bytes = stream_stride_bytes(flow);
    return flow->element_bytes && bytes % flow->element_bytes == 0
               ? cell_unless_zero(bytes / flow->element_bytes)
               : UNKNOWN_CELL;
}

static void add_streams(const loop_body *body, datum *list)
{
    for (size_t i = 0; i < body->streams.count; i++) {
        const stream *flow = &body->streams.items[i];
        datum *entry = datum_add_object(list, NULL);
        datum_add(entry, "kind", cell_text(name_of_stream(flow->kind)));
        datum_add(entry, "step_bytes",
                  flow->kind <= STREAM_CONSTANT ? (cell){CELL_INTEGER, .integer = flow->step_bytes}
                                                : UNKNOWN_CELL);
        datum_add(entry, "stride", stride_of(flow));
        datum_add(entry, "element_bytes", cell_unless_zero(flow->element_bytes));
        datum_add(entry, "load_bytes", cell_integer(flow->load_bytes));
        datum_add(entry, "store_bytes", cell_integer(flow->store_bytes));
        datum_add(entry, "line", line_of_step(body, flow->first_step));
    }
}

static void add_chains(const loop_body *body, datum *list)
{
    for (size_t i = 0; i < body->chains.count; i++) {
        const chain *cycle = &body->chains.items[i];
        datum *entry = datum_add_object(list, NULL);
        datum_add(entry, "kind", cell_text(name_of_chain(cycle->kind)));
        datum_add(entry, "instructions", cell_integer(cycle->length));
        datum_add(entry, "through_memory", cell_flag(cycle->passes_memory));
        datum_add(entry, "line", line_of_step(body, cycle->first_step));
    }
}

static void add_gain(const selection *chosen, const chosen_loop *loop, const char *const keys[2],
                     double gain, datum *object)
{
    datum_add(object, keys[0], positive_real(gain));
    datum_add(object, keys[1],
              chosen->whole && gain > 0
                  ? cell_real(prospects_run_speedup(chosen->whole, loop->sums.self_s, gain))
                  : UNKNOWN_CELL);
}

static void add_model(const selection *chosen, const chosen_loop *loop, datum *object)
{
    const loop_model *model = &loop->review->model;
    if (model->cpu) {
        datum *entry = datum_add_object(object, "model");
        datum_add(entry, "cpu", cell_text(model->cpu));
        datum_add(entry, "cycles", cell_real(model->cycles));
        datum_add(entry, "bottleneck", cell_text(name_of_bottleneck(model->limit)));
        datum *list = datum_add_list(entry, "caveats");
        const char *caveats[MOST_CAVEATS];
        for (size_t i = 0, count = model_caveats(model, caveats); i < count; i++) {
            datum_add(list, NULL, cell_text(caveats[i]));
        }
    } else {
        datum_add(object, "model", UNKNOWN_CELL);
    }
    datum_add(object, "model_note", cell_text(model->note));
    add_gain(chosen, loop, (const char *[]){"gain_vectorised", "run_gain_vectorised"},
             model->gain_vectorised, object);
    add_gain(chosen, loop, (const char *[]){"gain_no_scalar_integer", "run_gain_no_scalar_integer"},
             model->gain_without_integers, object);
    datum *measured = loop_measured_add(&loop->review->measured, object);
    if (measured) {
        loop_verdict_add_data(loop->review, measured);
    }
}

static void add_advice(page *sheet, const chosen_loop *loop, datum *object)
{
    datum *list = datum_add_list(object, "advice");
    char *codes = text_copy("");
    for (size_t i = 0; i < loop->review->advice.count; i++) {
        const advice *item = &loop->review->advice.items[i];
        datum *entry = datum_add_object(list, NULL);
        char *place = prospects_describe_position(item->position);
        datum_add(entry, "code", cell_text(item->code));
        datum_add(entry, "message",
                  cell_text(page_text(sheet, "%s%s%s", place ? place : "", place ? ": " : "",
                                      advice_message(sheet, item))));
        datum_add(entry, "action", cell_text(item->headline));
        datum_add(entry, "evidence", cell_text(item->evidence));
        datum_add(entry, "remedy", cell_text(item->remedy));
        datum_add(entry, "file", file_cell(sheet, loop, item->position.file));
        datum_add(entry, "line", cell_unless_zero(item->position.line));
        datum_add(entry, "changes_rounding", cell_flag(item->changes_rounding));
        text_append(&codes, "%s%s", i ? " " : "", item->code);
        free(place);
    }
    datum_add(object, "advice_codes", cell_text(page_take(sheet, codes)));
}

void loop_data_add(page *sheet, const selection *chosen, const chosen_loop *loop, datum *object)
{
    const loop_body *body = loop->review->body;
    add_identity(sheet, loop, object);
    add_time(chosen, loop, object);
    datum_add(object, "counted_iterations", run_counts_iterations(loop->review));
    datum_add(object, "counted_entries", run_counts_entries(loop->review));
    add_build(sheet, &loop->review->function->built, object);
    add_counts(body, object);
    add_vector_use(loop->review, object);
    add_mix(body, datum_add_list(object, "mix"));
    add_streams(body, datum_add_list(object, "streams"));
    add_chains(body, datum_add_list(object, "chains"));
    add_model(chosen, loop, object);
    add_advice(sheet, loop, object);
}

void loop_data_add_body(page *sheet, const chosen_body *body, datum *object)
{
    datum_add(object, "id", UNKNOWN_CELL);
    datum_add(object, "function", cell_text(body->label.name));
    datum_add(object, "module", cell_text(body->module));
    datum_add(object, "file", cell_text(body->label.position.file));
    datum_add(object, "line_first", cell_unless_zero(body->label.position.line));
    datum_add(object, "level", cell_text("body"));
    add_build(sheet, &body->reviewed->built, object);
    add_counts(&body->rest, object);
    add_mix(&body->rest, datum_add_list(object, "mix"));
}
