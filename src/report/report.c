#include "report/report.h"

#include "base/memory.h"
#include "report/facts.h"
#include "report/trust.h"

static void explain_no_match(const profile *loaded, error *err)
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
}

report *report_new(profile *loaded, const report_options *options, error *err)
{
    report *made = memory_new(1, sizeof *made);
    made->cluster = grouping_make(loaded, LEVEL_CLUSTER, options->ranks);
    if (made->cluster.groups.count == 0) {
        explain_no_match(loaded, err);
        report_free(made);
        return NULL;
    }
    made->loaded = loaded;
    made->shown = options->shown;
    made->level = options->level;
    made->whole = &made->cluster.groups.items[0];
    made->by_level = grouping_make(loaded, options->level, options->ranks);
    made->groups = made->by_level.groups.items;
    made->group_count = made->by_level.groups.count;
    made->run = facts_of_run(loaded, made->whole);
    made->truncated = truncations_count(loaded, made->whole);
    made->shared = made->shown ? made->shown->open(loaded) : NULL;
    trust_add_warnings(loaded, made->whole);
    truncations_warn(loaded, made->whole, &made->truncated);
    return made;
}

void report_free(report *made)
{
    if (made) {
        if (made->shown) {
            made->shown->close(made->shared);
        }
        table_free(&made->run);
        ARRAY_FREE(&made->truncated);
        grouping_free(&made->cluster);
        grouping_free(&made->by_level);
        free(made);
    }
}

table report_data_table(const report *made, const group *threads)
{
    table rows = table_new(made->shown->data_columns);
    made->shown->fill(made->shared, threads, SIZE_MAX, &rows);
    return rows;
}

table report_text_table(const report *made, const group *threads, size_t limit)
{
    table rows = table_new(made->shown->text_columns);
    made->shown->fill(made->shared, threads, limit, &rows);
    return rows;
}
