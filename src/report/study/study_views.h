/* The views of a study. A new one is one file and one entry in STUDY_VIEWS. */
#ifndef LOOPSCOPE_REPORT_STUDY_STUDY_VIEWS_H
#define LOOPSCOPE_REPORT_STUDY_STUDY_VIEWS_H

#include "report/study/series.h"

typedef struct {
    series_options reading;
    uint32_t configuration; /* the one that the user chose, or 0 */
    size_t top;             /* rows of text; 0 for as many as usual */
} study_view_options;

typedef struct {
    const char *name;
    const char *title;
    bool (*fill)(page *sheet, const study *saved, const study_view_options *options, error *err);
} study_view;

extern const study_view STABILITY_VIEW, SCALING_VIEW, TUNE_VIEW;

/* By study_kind: each kind's own view. */
extern const study_view *const STUDY_VIEWS[STUDY_KIND_COUNT];

/* Returns NULL and fills `err` on failure. The study must outlive the page. */
page *study_views_show(const study_view *shown, const study *saved,
                       const study_view_options *options, error *err);

/* The good runs of a configuration; false, with the cause in `err`, when it has none. */
bool study_views_find_runs(const study *saved, uint32_t configuration, run_list *numbers,
                           error *err);

/* Of those runs, the one of median wall time, or the quicker of the middle two. */
uint32_t study_views_median_run(const study *saved, const run_list *numbers);

/* Warns of failed runs, and of a study that is not finished. */
void study_views_warn(page *sheet, const study *saved);

/* What the views share for their tables of rows. */
extern const column STUDY_FUNCTION, STUDY_LOOP;

/* Whether another row is to be shown. If not, it is counted as left out. */
bool study_views_has_room(table *rows, size_t top, bool matters);

/* Takes over the table, and shows it under a heading unless it is empty. */
void study_views_add_table(page *sheet, const char *heading, table rows);

#endif
