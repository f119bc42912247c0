#include "report/study/study_views.h"

#include <inttypes.h>

#include "base/shell.h"

enum { USUAL_ROWS = 10 };

const study_view *const STUDY_VIEWS[STUDY_KIND_COUNT] = {
    [STUDY_REPEAT] = &STABILITY_VIEW, [STUDY_SCALE] = &SCALING_VIEW, [STUDY_TUNE] = &TUNE_VIEW};

const column STUDY_FUNCTION = {.title = "Function", .style = STYLE_FUNCTION};
const column STUDY_LOOP = {.title = "Loop", .style = STYLE_NAME};

void study_views_warn(page *sheet, const study *saved)
{
    if (!saved->is_finished) {
        page_warn(sheet, "unfinished",
                  page_text(sheet,
                            "%s is still running or was interrupted; the same command resumes it",
                            saved->directory));
    }
    size_t failures = 0;
    size_t first = 0;
    for (size_t i = 0; saved->kind != STUDY_TUNE && i < saved->runs.count; i++) {
        if (saved->runs.items[i].status != OUTCOME_OK && failures++ == 0) {
            first = i;
        }
    }
    if (failures) {
        const study_run *run = &saved->runs.items[first];
        page_warn(sheet, "failed-runs",
                  page_text(sheet,
                            "%zu of %zu runs failed and are left out. Run %zu (%s) %s; see %s",
                            failures, saved->runs.count, first,
                            saved->configurations.items[run->configuration].name,
                            run->note ? run->note : "failed",
                            page_take(sheet, study_run_path(saved, first, ".stderr"))));
    }
}

static void add_run_log(const study *saved, datum *list)
{
    for (size_t i = 0; i < saved->runs.count; i++) {
        const study_run *run = &saved->runs.items[i];
        datum *object = datum_add_object(list, NULL);
        datum_add(object, "run", cell_integer((int64_t)i));
        datum_add(object, "configuration",
                  cell_text(saved->configurations.items[run->configuration].name));
        datum_add(object, "status", cell_text(OUTCOME_NAMES[run->status]));
        datum_add(object, "note", cell_text(run->note));
        datum_add(object, "exit_status", cell_integer(run->exit_status));
        datum_add(object, "wall_s", cell_real(run->wall_s));
    }
}

page *study_views_show(const study_view *shown, const study *saved,
                       const study_view_options *options, error *err)
{
    if (saved->configurations.count == 0) {
        error_set(err, "%s has no runs yet", saved->directory);
        return NULL;
    }
    page *sheet = page_new(shown->name);
    sheet->title =
        page_text(sheet, "%s: %s", shown->title,
                  page_take(sheet, shell_join(saved->command.items, saved->command.count)));
    study_views_warn(sheet, saved);
    datum_add(&sheet->data, "finished", cell_flag(saved->is_finished));
    if (!shown->fill(sheet, saved, options, err)) {
        page_free(sheet);
        return NULL;
    }
    add_run_log(saved, datum_add_list(&sheet->data, "log"));
    return sheet;
}

bool study_views_find_runs(const study *saved, uint32_t configuration, run_list *numbers,
                           error *err)
{
    *numbers = study_good_runs(saved, configuration, RUNS_ALL);
    for (size_t i = 0; !numbers->count && i < saved->runs.count; i++) {
        const study_run *run = &saved->runs.items[i];
        if (run->configuration == configuration) {
            return error_set(
                err,
                "no run of '%s' in %s succeeded: run %zu %s. Its output is in %s/runs, "
                "and --run %zu shows its profile",
                saved->configurations.items[configuration].name, saved->directory, i,
                run->note ? run->note : "failed", saved->directory, i);
        }
    }
    return numbers->count || error_set(err, "%s has no finished run of that yet", saved->directory);
}

uint32_t study_views_median_run(const study *saved, const run_list *numbers)
{
    for (size_t i = 0; i < numbers->count; i++) {
        double own = saved->runs.items[numbers->items[i]].wall_s;
        size_t rank = 0;
        for (size_t j = 0; j < numbers->count; j++) {
            double other = saved->runs.items[numbers->items[j]].wall_s;
            rank += other < own || (other == own && j < i);
        }
        if (rank == (numbers->count - 1) / 2) {
            return numbers->items[i];
        }
    }
    return numbers->items[0];
}

bool study_views_has_room(table *rows, size_t top, bool matters)
{
    bool has_room = top ? rows->row_count < top : matters && rows->row_count < USUAL_ROWS;
    rows->omitted_rows += !has_room;
    return has_room;
}

void study_views_add_table(page *sheet, const char *heading, table rows)
{
    if (rows.row_count == 0) {
        table_free(&rows);
        return;
    }
    page_add_gap(sheet);
    if (heading) {
        page_add_heading(sheet, heading);
    }
    page_add_table(sheet, rows);
    if (rows.omitted_rows) {
        page_add_note(sheet, page_text(sheet, "... %zu more row%s; --top 0 shows all",
                                       rows.omitted_rows, text_plural(rows.omitted_rows)));
    }
}
