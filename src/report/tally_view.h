/* The common part of the views whose rows are a tally's. Private to report. */
#ifndef LOOPSCOPE_REPORT_TALLY_VIEW_H
#define LOOPSCOPE_REPORT_TALLY_VIEW_H

#include "report/columns.h"

/* A view's own part. All but `describe` may be NULL. */
typedef struct {
    void *detail;
    /* Says what a key stands for. */
    void (*describe)(void *detail, uint32_t key, row_source *row);
    /* Reorders or merges a group's rows. It may move only the first `movable`. */
    void (*arrange)(const profile *loaded, void *detail, tally_rows *all, size_t movable);
    void (*release)(void *detail);
} tally_hooks;

/* The result is a view's shared state. */
void *tally_view_open(const view_inputs *inputs, tally_keys keys, const tally_hooks *hooks);
void tally_view_fill(void *shared, const group *threads, size_t limit, table *rows);
void tally_view_close(void *shared);

/* The profile's functions, with one more key for the unsampled time. */
tally_keys tally_keys_of_functions(const profile *loaded);
tally_keys tally_keys_of_loops(const profile *loaded);
tally_keys tally_keys_of_categories(const view_inputs *inputs);

/* Leaves out the time in MPI, OpenMP and locks, which is not the user's code to improve. */
void tally_keys_drop_runtime(const view_inputs *inputs, tally_keys *keys);

#endif
