/* All that one document shows of a run: its tables at every level, a page for each hot loop, and
 * the figures of its charts. Its size is bounded however many ranks there are. */
#ifndef LOOPSCOPE_REPORT_DOSSIER_DOSSIER_H
#define LOOPSCOPE_REPORT_DOSSIER_DOSSIER_H

#include "report/page.h"
#include "report/summary.h"

typedef ARRAY(table) table_list;

typedef struct {
    const char *name;
    report *source;
    ARRAY(profile_warning) warnings; /* those of this view alone */
    /* A table for each of the dossier's groups; none where the level is left out. */
    table_list levels[LEVEL_COUNT];
} dossier_view;

typedef struct {
    const char *id;
    page *sheet;
} dossier_loop;

typedef struct {
    ARRAY(const group *) groups[LEVEL_COUNT]; /* those that have samples, and the cluster */
    size_t idle_groups[LEVEL_COUNT];
    ARRAY(dossier_view) views;
    ARRAY(dossier_loop) loops;
    page *machine;
    /* Its data: `categories`, `lanes`, `timeline` and `loads`, as charts.h describes them; and
     * `roofline`, as roofline_chart.h does. */
    page *charts;
    /* Private. */
    grouping groupings[LEVEL_COUNT];
} dossier;

/* The report and its summary must outlive the result. */
dossier dossier_make(const report *made, const summary *verdict);
void dossier_free(dossier *file);

#endif
