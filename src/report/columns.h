/* The columns that several views share, and what they are read from. Private to report. */
#ifndef LOOPSCOPE_REPORT_COLUMNS_H
#define LOOPSCOPE_REPORT_COLUMNS_H

#include "profile/tally.h"
#include "report/table.h"

/* A view fills the fields that its columns read. */
typedef struct row_source {
    const profile *loaded;
    const group *threads;
    text_pool *texts; /* for strings that a column composes */
    const tally_row *sums;
    const profile_function *function; /* NULL in a row such as [system or unsampled] */
    const char *label;                /* the name of such a row */
    source_position position;
    uint32_t last_line; /* where a position is a range */
    const profile_loop *loop;
    const void *detail; /* the view's own */
} row_source;

/* An entry for a list of data columns that no other list has. */
#define KEY(name, reader) (&(const column){.key = (name), .read = (reader)})

#define UNSAMPLED_LABEL "[system or unsampled]"

/* A share of the group's time. */
cell columns_percent(const row_source *row, double seconds);

/* "rank 1 thread 2", with only as much as tells the member from the group's other working ones. */
char *columns_name_member(const group *threads, const grouped_thread *member);

extern const column COLUMN_FUNCTION, COLUMN_MODULE, COLUMN_MODULE_ID;
extern const column COLUMN_FILE, COLUMN_LINE, COLUMN_SOURCE;
extern const column COLUMN_SAMPLES, COLUMN_SELF_S, COLUMN_SELF_PCT, COLUMN_SELF_PCT_ERROR;
extern const column COLUMN_TOTAL_S, COLUMN_TOTAL_PCT;
extern const column COLUMN_MIN_S, COLUMN_MEAN_S, COLUMN_MAX_S, COLUMN_MAX_AT;
extern const column COLUMN_MAX_NODE, COLUMN_MAX_RANK, COLUMN_MAX_PID, COLUMN_MAX_TID;

#endif
