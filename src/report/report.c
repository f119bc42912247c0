#include "report/report.h"

#include "base/memory.h"
#include "report/columns.h"
#include "report/facts.h"
#include "report/placement.h"
#include "report/trust.h"

enum { CLUSTER_ROWS = 20, GROUP_ROWS = 10 };

static bool explain_no_match(const profile *loaded, error *err)
{
    number_set ranks = {0};
    for (size_t i = 0; i < loaded->processes.count; i++) {
        number_set_add(&ranks, (uint64_t)loaded->processes.items[i].rank);
    }
    char *list = number_set_format(&ranks);
    error_set(err, "--rank selects nothing: %s has %s%s", loaded->directory,
              *list ? "the ranks " : "no MPI ranks", list);
    free(list);
    ARRAY_FREE(&ranks);
    return false;
}

static bool choose_order(report *made, const char *name, error *err)
{
    const text_list *events = &made->loaded->events;
    made->inputs.sort_by = text_equal(name, "total") ? SORT_BY_TOTAL : SORT_BY_SELF;
    if (made->inputs.sort_by == SORT_BY_TOTAL && !made->whole->has_stacks) {
        return error_set(err, "--sort total: %s has no stacks. Record it without --stacks off",
                         made->loaded->directory);
    }
    if (!name || text_equal(name, "self") || text_equal(name, "total")) {
        return true;
    }
    for (size_t i = 0; i < events->count; i++) {
        if (text_equal(name, events->items[i])) {
            made->inputs.sort_by = (int)i;
            return true;
        }
    }
    return error_set(err,
                     "--sort '%s': expected self, total, or an event that %s was recorded with",
                     name, made->loaded->directory);
}

/* In text, the events come before the first column of names that follows a number. */
static void list_columns(const report *made, const column *const *own, bool is_text,
                         column_list *list)
{
    size_t events = made->shown->has_events ? made->counted.all.count : 0;
    for (bool has_number = false;; has_number |= (*own++)->style >= STYLE_COUNT) {
        if (!*own || (is_text && has_number && (*own)->style < STYLE_COUNT)) {
            for (size_t i = 0; i < events; i++) {
                if (!is_text || made->counted.all.items[i].title) {
                    ARRAY_PUSH(list, &made->counted.all.items[i]);
                }
            }
            events = 0;
        }
        ARRAY_PUSH(list, *own);
        if (!*own) {
            return;
        }
    }
}

static bool open_view(report *made, const view *shown, error *err)
{
    made->shared = shown->open ? shown->open(&made->inputs, err) : NULL;
    if (shown->open && !made->shared) {
        return false;
    }
    made->shown = shown;
    made->counted = event_columns_make(made->loaded);
    list_columns(made, shown->data_columns, false, &made->data_columns);
    list_columns(made, shown->text_columns, true, &made->text_columns);
    return true;
}

static void add_warnings(profile *loaded, const report *made, const number_set *ranks)
{
    placement_check_crowding(loaded, made->whole, ranks);
    trust_add_warnings(loaded, made->whole);
    truncations_warn(loaded, made->whole, &made->truncated);
    if (made->shown && made->shown->warn) {
        made->shown->warn(loaded, ranks);
    }
    if (made->shown && made->shown->needs_stacks && !made->whole->has_stacks) {
        profile_warn(
            loaded, "no-stacks",
            "this view needs callers, and the run has none. Record it without --stacks off");
    }
}

static bool build(report *made, profile *loaded, const report_options *options, error *err)
{
    made->cluster = grouping_make(loaded, LEVEL_CLUSTER, options->ranks);
    if (made->cluster.groups.count == 0) {
        return explain_no_match(loaded, err);
    }
    made->whole = &made->cluster.groups.items[0];
    made->classes = classify_frames(loaded, &options->categories);
    made->inputs =
        (view_inputs){loaded,       &options->categories,   made->classes, options->callers_of,
                      SORT_BY_SELF, options->hides_plumbing};
    if (!choose_order(made, options->sort_by, err) ||
        (options->shown && !open_view(made, options->shown, err))) {
        return false;
    }
    made->by_level = grouping_make(loaded, options->level, options->ranks);
    made->groups = made->by_level.groups.items;
    made->group_count = made->by_level.groups.count;
    made->run = facts_of_run(loaded, made->whole);
    made->truncated = truncations_count(loaded, made->whole);
    add_warnings(loaded, made, options->ranks);
    return true;
}

report *report_new(profile *loaded, const report_options *options, error *err)
{
    report *made = memory_new(1, sizeof *made);
    made->loaded = made->warned = loaded;
    made->options = *options;
    made->level = options->level;
    if (!build(made, loaded, options, err)) {
        report_free(made);
        return NULL;
    }
    return made;
}

void report_free(report *made)
{
    if (made) {
        if (made->shared) {
            made->shown->close(made->shared);
        }
        table_free(&made->run);
        ARRAY_FREE(&made->truncated);
        event_columns_free(&made->counted);
        ARRAY_FREE(&made->data_columns);
        ARRAY_FREE(&made->text_columns);
        grouping_free(&made->cluster);
        grouping_free(&made->by_level);
        free(made->classes);
        free(made);
    }
}

table report_data_table(const report *made, const group *threads)
{
    return report_leading_data(made, threads, SIZE_MAX);
}

table report_leading_data(const report *made, const group *threads, size_t limit)
{
    table rows = table_new(made->data_columns.items);
    made->shown->fill(made->shared, threads, limit, &rows);
    return rows;
}

table report_text_table(const report *made, const group *threads, size_t limit)
{
    table rows = table_new(made->text_columns.items);
    rows.sorted_by = made->inputs.sort_by == SORT_BY_TOTAL ? "total_pct" : NULL;
    rows.is_for_people = true;
    rows.has_usual_limit = limit == 0;
    made->shown->fill(made->shared, threads,
                      limit                    ? limit
                      : made->group_count == 1 ? CLUSTER_ROWS
                                               : GROUP_ROWS,
                      &rows);
    return rows;
}
