/* A way to tabulate a group of threads. A new view is one file and one entry in VIEWS. */
#ifndef LOOPSCOPE_REPORT_VIEW_H
#define LOOPSCOPE_REPORT_VIEW_H

#include "profile/group.h"
#include "report/table.h"

typedef struct {
    const char *name;
    const char *title;
    const column *const *data_columns; /* in the order of CSV and JSON */
    const column *const *text_columns; /* in the order of the terminal */
    /* Does the work that all groups share, and returns it. */
    void *(*open)(const profile *loaded);
    /* Adds at most `limit` rows, and notes what it left out. */
    void (*fill)(void *shared, const group *threads, size_t limit, table *rows);
    void (*close)(void *shared);
} view;

extern const view FUNCTIONS_VIEW, LOOPS_VIEW, LINES_VIEW;

/* The summary's table, in which the versions of a loop are one row. */
extern const view SOURCE_LOOPS_VIEW;

/* Ends with NULL. */
extern const view *const VIEWS[];

#endif
