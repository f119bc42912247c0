/* The common part of the views whose rows are a tally's. Private to report. */
#ifndef LOOPSCOPE_REPORT_TALLY_VIEW_H
#define LOOPSCOPE_REPORT_TALLY_VIEW_H

#include "report/columns.h"

/* Says what a key stands for. */
typedef void key_describer(void *detail, uint32_t key, row_source *row);

/* Reorders or merges a group's rows, of which the first `limit` will be shown in `target`. */
typedef void row_arranger(const profile *loaded, void *detail, tally_rows *all, size_t limit,
                          const table *target);

/* The result is a view's shared state. It takes over `detail`, and later releases it with free().
 * Both it and `arrange` may be NULL. */
void *tally_view_open(const profile *loaded, tally_keys keys, key_describer *describe,
                      row_arranger *arrange, void *detail);
void tally_view_fill(void *shared, const group *threads, size_t limit, table *rows);
void tally_view_close(void *shared);

/* Keys that are the profile's functions, with one more for the unsampled time. */
tally_keys tally_keys_of_functions(const profile *loaded);

/* Keys that depend on the site alone. */
tally_keys tally_keys_of_sites(const profile *loaded, const uint32_t *key_of_site, size_t count);

/* Keys that are the profile's loops. */
tally_keys tally_keys_of_loops(const profile *loaded);

#endif
