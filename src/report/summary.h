/* The verdict on a run, short enough for one screen. */
#ifndef LOOPSCOPE_REPORT_SUMMARY_H
#define LOOPSCOPE_REPORT_SUMMARY_H

#include "report/report.h"

typedef struct {
    const char *label;
    const char *text;
} summary_finding;

typedef struct {
    const char *code;
    const char *message;
    const char *loop; /* its id, or NULL */
} summary_action;

typedef struct {
    table metrics; /* one row */
    ARRAY(summary_finding) findings;
    table hot_loops;      /* for people */
    table hot_loops_data; /* the same rows for programs */
    ARRAY(summary_action) actions;
    text_pool texts;
    struct run_metrics *measured; /* private to report */
} summary;

summary summary_make(const report *made);
void summary_free(summary *verdict);

#endif
