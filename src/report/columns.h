/* The columns that several views share, and what they are read from. Private to report. */
#ifndef LOOPSCOPE_REPORT_COLUMNS_H
#define LOOPSCOPE_REPORT_COLUMNS_H

#include "profile/tally.h"
#include "report/view.h"

/* A view fills the fields that its columns read. */
typedef struct row_source {
    const profile *loaded;
    const group *threads;
    const view_inputs *inputs;
    const tally_row *sums;
    const profile_function *function; /* NULL in a row such as [system or unsampled] */
    const char *label;                /* the name of such a row */
    source_position position;
    uint32_t last_line; /* where a position is a range */
    const profile_loop *loop;
    const void *detail; /* the view's own */
    /* columns_add_row() sets these. */
    const column *field;
    text_pool *texts; /* for strings that a column composes */
} row_source;

void columns_add_row(table *rows, row_source row);

/* An entry for a list of data columns that no other list has. */
#define KEY(name, reader) (&(const column){.key = (name), .read = (reader)})

#define UNSAMPLED_LABEL "[system or unsampled]"

/* A share of the group's time, and its error. */
cell columns_percent(const row_source *row, double seconds);
cell columns_error(const row_source *row, double seconds);

/* For columns that have these figures under other names. */
cell columns_source(const row_source *row);
cell columns_self_s(const row_source *row);
cell columns_self_pct(const row_source *row);
cell columns_self_pct_error(const row_source *row);
cell columns_total_pct(const row_source *row);

/* "rank 1 thread 2", with only as much as tells the member from the group's other working ones. */
char *columns_name_member(const group *threads, const grouped_thread *member);

extern const column COLUMN_FUNCTION, COLUMN_MODULE, COLUMN_MODULE_ID;
extern const column COLUMN_FILE, COLUMN_LINE, COLUMN_SOURCE;
extern const column COLUMN_SAMPLES, COLUMN_SELF_S, COLUMN_SELF_PCT, COLUMN_SELF_PCT_ERROR;
extern const column COLUMN_TOTAL_S, COLUMN_TOTAL_PCT, COLUMN_KERNEL_S;
extern const column COLUMN_MIN_S, COLUMN_MEAN_S, COLUMN_MAX_S, COLUMN_MAX_AT;
extern const column COLUMN_MAX_NODE, COLUMN_MAX_RANK, COLUMN_MAX_PID, COLUMN_MAX_TID;

/* How a row's time is spread over the threads. */
#define SPREAD_TEXT_COLUMNS &COLUMN_MIN_S, &COLUMN_MEAN_S, &COLUMN_MAX_S, &COLUMN_MAX_AT
#define SPREAD_DATA_COLUMNS                                                                        \
    SPREAD_TEXT_COLUMNS, &COLUMN_MAX_NODE, &COLUMN_MAX_RANK, &COLUMN_MAX_PID, &COLUMN_MAX_TID

#endif
