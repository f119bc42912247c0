#include "report/study/series.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "flow/digraph.h"
#include "report/facts.h"
#include "report/tally_view.h"

typedef struct {
    series *runs;
    size_t run;
    const report *made;
} reading;

static const char *keep(const reading *self, const char *text)
{
    return text_pool_add(&self->runs->texts, text);
}

static series_row describe_function(const reading *self, uint32_t index)
{
    const profile *loaded = self->made->loaded;
    const profile_function *function = &loaded->functions.items[index];
    const profile_module *module = &loaded->modules.items[function->module];
    const char *plus = module->name ? strstr(function->name, "+0x") : NULL;
    series_row row = {.function = keep(self, function->name),
                      .origin = keep(self, function->name),
                      .is_nameless = plus && text_starts_with(function->name, module->name),
                      .module = keep(self, module->is_program || !module->name ? "" : module->name),
                      .module_name = keep(self, module->name),
                      .file = keep(self, function->position.file),
                      .line_first = function->position.line,
                      .function_line = function->position.line};
    if (row.is_nameless) {
        row.origin =
            text_pool_take(&self->runs->texts, text_format("%s%s", module->identity, plus));
    }
    return row;
}

static series_row describe_loop(const reading *self, uint32_t index)
{
    const profile *loaded = self->made->loaded;
    const profile_loop *loop = &loaded->loops.items[index];
    const function_loop *shape = loop->shape;
    const profile_module *module =
        &loaded->modules.items[loaded->functions.items[loop->function].module];
    series_row row = describe_function(self, loop->function);
    row.is_loop = true;
    row.id = keep(self, loop->id);
    row.file = keep(self, shape->file);
    row.line_first = shape->line_first;
    row.line_last = shape->line_last;
    row.has_children = shape->has_children;
    row.address = shape->header;
    for (uint32_t at = loop->parent; at != NO_INDEX; at = loaded->loops.items[at].parent) {
        row.depth++;
    }
    row.code = likeness_portray(module->code, shape);
    source_frames frames = {0};
    binary_frames_at(module->code, shape->header, &frames);
    for (size_t i = 0; shape->file && i + 1 < frames.count; i++) {
        if (frames.items[i].instance == shape->instance && frames.items[i].function) {
            row.origin = keep(self, frames.items[i].function);
            row.function_line = 0;
        }
    }
    ARRAY_FREE(&frames);
    row.use = vector_use_of(module->code, shape, module->sve_bits);
    return row;
}

/* The first description of a row stands, so the hottest version of a loop must come first. */
static uint32_t intern_row(const reading *self, series_row row)
{
    series *runs = self->runs;
    char *key = text_format("%d %d %s\n%s\n%s:%" PRIu32 " %" PRIx64, row.is_loop, row.has_children,
                            row.origin, row.module, row.file ? text_base_name(row.file) : "",
                            row.line_first, row.file ? 0 : row.address);
    uint32_t fresh = (uint32_t)runs->rows.count;
    uint32_t index =
        index_map_intern(&runs->row_by_key, (uintptr_t)text_pool_take(&runs->texts, key), 0, fresh);
    if (index == fresh) {
        row.times = memory_new(runs->run_count, sizeof *row.times);
        ARRAY_PUSH(&runs->rows, row);
    }
    return index;
}

static void add_times(const reading *self, tally_keys keys, const group *threads, bool is_slowest)
{
    keys.count = self->runs->rows.count;
    tally_rows rows = tally_once(self->made->loaded, keys, threads);
    for (size_t i = 0; i < rows.count; i++) {
        series_row *row = &self->runs->rows.items[rows.items[i].key];
        row_time *time = &row->times[self->run];
        if (!is_slowest) {
            *time = (row_time){rows.items[i].self_s, row->waits_in ? 0 : rows.items[i].max_s};
        } else if (row->waits_in) {
            time->slowest_s = rows.items[i].self_s;
        }
    }
    ARRAY_FREE(&rows);
}

static const grouped_thread *find_hardest_worker(const report *made)
{
    const grouped_thread *found = made->whole->members;
    double most_s = -1;
    for (size_t i = 0; i < made->whole->member_count; i++) {
        const grouped_thread *member = &made->whole->members[i];
        double work_s = 0;
        for (size_t j = 0; j < member->thread->samples.count; j++) {
            profile_samples samples = member->thread->samples.items[j];
            bool waits = category_is_runtime(made->inputs.classes[samples.frame].category);
            work_s += waits ? 0 : samples.count * member->recorder->period_s;
        }
        if (member->is_working && work_s > most_s) {
            most_s = work_s;
            found = member;
        }
    }
    return found;
}

static tally_keys key_functions(const reading *self)
{
    const profile *loaded = self->made->loaded;
    tally_keys keys = tally_keys_new(loaded, 0);
    uint32_t *row_of = indexes_new(loaded->functions.count);
    for (size_t i = 0; i < loaded->frames.count; i++) {
        frame_class own = self->made->inputs.classes[i];
        bool waits = category_is_runtime(own.category);
        uint32_t function =
            loaded->sites.items[loaded->frames.items[waits ? own.entry : i].site].function;
        if (row_of[function] == NO_INDEX) {
            series_row row = describe_function(self, function);
            row.waits_in = waits ? own.category : CATEGORY_APPLICATION;
            row_of[function] = intern_row(self, row);
        }
        keys.of_frame[i] = row_of[function];
    }
    keys.unsampled = intern_row(
        self, (series_row){.function = UNSAMPLED_LABEL, .origin = UNSAMPLED_LABEL, .module = ""});
    free(row_of);
    return keys;
}

/* Loops with no samples get rows too, since their order helps to pair the others. */
static tally_keys key_loops(const reading *self)
{
    const profile *loaded = self->made->loaded;
    tally_rows hot = tally_once(loaded, tally_keys_of_loops(loaded), self->made->whole);
    uint32_t *row_of = indexes_new(loaded->loops.count);
    for (size_t i = 0; i < hot.count + loaded->loops.count; i++) {
        uint32_t loop = i < hot.count ? hot.items[i].key : (uint32_t)(i - hot.count);
        uint32_t *row = &row_of[loaded->loops.items[loop].first_version];
        *row = *row == NO_INDEX ? intern_row(self, describe_loop(self, loop)) : *row;
    }
    tally_keys keys = tally_keys_new(loaded, 0);
    for (size_t i = 0; i < loaded->frames.count; i++) {
        uint32_t loop = loaded->sites.items[loaded->frames.items[i].site].loop;
        keys.of_frame[i] =
            loop == NO_INDEX ? NO_INDEX : row_of[loaded->loops.items[loop].first_version];
    }
    tally_keys_drop_runtime(&self->made->inputs, &keys);
    free(row_of);
    ARRAY_FREE(&hot);
    return keys;
}

static size_t count_cores(const profile *loaded)
{
    grouping nodes = grouping_make(loaded, LEVEL_NODE, NULL);
    size_t cores = 0;
    for (size_t i = 0; i < nodes.groups.count; i++) {
        number_set cpus = {0};
        for (size_t j = 0; j < nodes.groups.items[i].member_count; j++) {
            number_set_parse(&cpus, nodes.groups.items[i].members[j].recorder->allowed_cpus);
        }
        cores += number_set_size(&cpus);
        ARRAY_FREE(&cpus);
    }
    grouping_free(&nodes);
    return cores;
}

static void add_run(const reading *self)
{
    const group *whole = self->made->whole;
    self->runs->runs[self->run] = (series_run){whole->wall_s,
                                               whole->cpu_s,
                                               1 / whole->rate_hz,
                                               whole->working_count,
                                               facts_count_ranks(whole),
                                               count_cores(self->made->loaded)};
    add_times(self, key_functions(self), whole, false);
    add_times(self, key_loops(self), whole, false);
    group one = *whole;
    one.members = find_hardest_worker(self->made);
    one.member_count = one.working_count = 1;
    add_times(self, key_functions(self), &one, true);
}

static void pass_on_warnings(const profile *loaded, page *sheet)
{
    for (size_t i = 0; i < loaded->warnings.count; i++) {
        const profile_warning *warning = &loaded->warnings.items[i];
        /* The figures of a study carry their own errors. */
        bool is_known = text_equal(warning->code, "few-samples");
        for (size_t j = 0; j < sheet->warnings.count; j++) {
            is_known |= text_equal(sheet->warnings.items[j].code, warning->code);
        }
        if (!is_known) {
            page_warn(sheet, page_text(sheet, "%s", warning->code),
                      page_text(sheet, "in %s: %s", loaded->directory, warning->message));
        }
    }
}

/* A program that stops early would pass for a quick one. */
static void warn_of_failure(const report *made, page *sheet)
{
    if (facts_find_failure(made->whole)) {
        page_warn(sheet, "failed-runs",
                  page_text(sheet, "in %s the program failed, so it may not have done all its work",
                            made->loaded->directory));
    }
}

/* Each row has a time for each run. */
static bool has_room(const series *runs, const profile *loaded, error *err)
{
    enum { TIME_LIMIT = 1 << 27 };
    size_t rows = loaded->functions.count + loaded->loops.count;
    return (rows > runs->rows.count ? rows : runs->rows.count) * runs->run_count <= TIME_LIMIT ||
           error_set(err, "%s is beyond the limit of %d functions and loops for each of %zu runs",
                     loaded->directory, TIME_LIMIT / (int)runs->run_count, runs->run_count);
}

series *series_read(const text_list *experiments, const series_options *options, page *sheet,
                    error *err)
{
    series *runs = memory_new(1, sizeof *runs);
    runs->run_count = experiments->count;
    runs->runs = memory_new(runs->run_count, sizeof *runs->runs);
    report_options wishes = {.categories = *options->categories};
    progress meter;
    progress_start(&meter);
    for (size_t i = 0; runs && i < experiments->count; i++) {
        progress_show(&meter, "reading runs", i, experiments->count);
        profile *loaded =
            profile_load(&(profile_options){experiments->items[i], options->debug_roots,
                                            options->source_moves, .from_ns = 0},
                         err);
        report *made =
            loaded && has_room(runs, loaded, err) ? report_new(loaded, &wishes, err) : NULL;
        if (made) {
            add_run(&(reading){runs, i, made});
            pass_on_warnings(loaded, sheet);
            warn_of_failure(made, sheet);
            for (size_t j = 0; i == 0 && j < loaded->command.count; j++) {
                text_list_add(&runs->command, loaded->command.items[j]);
            }
        } else {
            series_free(runs);
            runs = NULL;
        }
        report_free(made);
        profile_free(loaded);
    }
    progress_clear(&meter);
    return runs;
}

series *series_of_study(const study *saved, const run_list *numbers, const series_options *options,
                        page *sheet, error *err)
{
    text_list paths = {0};
    for (size_t i = 0; i < numbers->count; i++) {
        text_list_take(&paths, study_run_path(saved, numbers->items[i], ""));
    }
    series *runs = series_read(&paths, options, sheet, err);
    text_list_free(&paths);
    return runs;
}

void series_free(series *runs)
{
    if (!runs) {
        return;
    }
    for (size_t i = 0; i < runs->rows.count; i++) {
        free(runs->rows.items[i].times);
    }
    ARRAY_FREE(&runs->rows);
    text_list_free(&runs->command);
    index_map_free(&runs->row_by_key);
    text_pool_free(&runs->texts);
    free(runs->runs);
    free(runs);
}

timings series_wall_timings(const series *runs)
{
    timings found = {0};
    for (size_t i = 0; i < runs->run_count; i++) {
        ARRAY_PUSH(&found.seconds, runs->runs[i].wall_s);
    }
    return found;
}

timings series_row_timings(const series *runs, const series_row *row)
{
    timings found = {0};
    for (size_t i = 0; i < runs->run_count; i++) {
        ARRAY_PUSH(&found.seconds, row ? row->times[i].self_s : 0);
        found.period_s += runs->runs[i].period_s / (double)runs->run_count;
    }
    return found;
}

datum *series_row_add_data(page *sheet, const series_row *row, datum *list)
{
    datum *object = datum_add_object(list, NULL);
    datum_add(object, "kind", cell_text(row->is_loop ? "loop" : "function"));
    datum_add(object, "id", page_cell(sheet, row->id));
    datum_add(object, "function", page_cell(sheet, row->function));
    datum_add(object, "module", page_cell(sheet, row->module_name));
    datum_add(object, "file", page_cell(sheet, row->file));
    datum_add(object, "line_first", cell_unless_zero(row->line_first));
    return object;
}

cell series_row_place(page *sheet, const series_row *row)
{
    if (!row->is_loop || !row->file) {
        return page_cell(sheet, row->id);
    }
    return columns_source(&(row_source){.position = {row->file, row->line_first},
                                        .last_line = row->line_last,
                                        .texts = &sheet->texts});
}
