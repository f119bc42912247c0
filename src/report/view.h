/* A way to tabulate a group of threads. A new view is one file and one entry in VIEWS. */
#ifndef LOOPSCOPE_REPORT_VIEW_H
#define LOOPSCOPE_REPORT_VIEW_H

#include "profile/classify.h"
#include "profile/group.h"
#include "report/table.h"

/* The order of rows: by one of these, or by the profile's event of that index. */
enum { SORT_BY_SELF = -1, SORT_BY_TOTAL = -2 };

typedef struct {
    const profile *loaded;
    const category_table *categories;
    const frame_class *classes;
    const char *callers_of; /* a function or a loop id; or NULL */
    int sort_by;
    bool hides_plumbing; /* people read the tree, and have not asked for all of it */
} view_inputs;

typedef struct {
    const char *name;
    const char *title;
    const column *const *data_columns; /* in the order of CSV and JSON */
    const column *const *text_columns; /* in the order of the terminal */
    /* Does the work that all groups share and returns it, or fails. `inputs` outlives the result.
     * A view with no such work has neither this nor `close`. */
    void *(*open)(const view_inputs *inputs, error *err);
    /* Adds at most `limit` rows, and notes what it left out. */
    void (*fill)(void *shared, const group *threads, size_t limit, table *rows);
    void (*close)(void *shared);
    /* Adds the warnings that belong to this view alone. Or NULL. */
    void (*warn)(profile *loaded, const number_set *ranks);
    bool needs_stacks;
    bool has_events; /* so it has a column for each, and can be sorted */
} view;

extern const view FUNCTIONS_VIEW, LOOPS_VIEW, LINES_VIEW, TREE_VIEW;
extern const view CATEGORIES_VIEW, MPI_VIEW, THREADS_VIEW;

/* The summary's table, in which the versions of a loop are one row, and waiting loops none. */
extern const view SOURCE_LOOPS_VIEW;

/* For text and CSV: the same rows, led by the columns of MAQAO's tables. */
extern const view MAQAO_FUNCTIONS_VIEW, MAQAO_LOOPS_VIEW;

/* Ends with NULL. */
extern const view *const VIEWS[];

#endif
