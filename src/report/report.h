/* What a renderer is given: a run, its groups, and the table of any one of them. */
#ifndef LOOPSCOPE_REPORT_REPORT_H
#define LOOPSCOPE_REPORT_REPORT_H

#include "report/event_columns.h"
#include "report/truncations.h"
#include "report/view.h"

typedef struct {
    const view *shown; /* NULL for the summary */
    group_level level;
    const number_set *ranks; /* or NULL for all processes */
    category_table categories;
    const char *callers_of; /* these two as the user gave them, or NULL */
    const char *sort_by;
    bool hides_plumbing;
} report_options;

typedef ARRAY(const column *) column_list;

typedef struct {
    const profile *loaded;
    profile *warned; /* the same, for further reports of it */
    report_options options;
    const view *shown;
    group_level level;
    const group *whole;
    const group *groups;
    size_t group_count;
    table run;
    truncation_counts truncated;
    view_inputs inputs;
    /* Private. */
    frame_class *classes;
    event_columns counted;
    column_list data_columns;
    column_list text_columns;
    grouping cluster;
    grouping by_level;
    void *shared;
} report;

/* Adds warnings to the profile, which must outlive the report, as must the options.
 * Returns NULL and fills `err` when the options select nothing. */
report *report_new(profile *loaded, const report_options *options, error *err);
void report_free(report *made);

/* Made on demand, since those of thousands of threads would not fit in memory together. */
table report_data_table(const report *made, const group *threads);
table report_leading_data(const report *made, const group *threads, size_t limit);
/* A `limit` of 0 gives as many rows as suit the view and the level. */
table report_text_table(const report *made, const group *threads, size_t limit);

#endif
