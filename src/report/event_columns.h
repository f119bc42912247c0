/* The columns that `--event` adds: a count for each event, and instructions per cycle. */
#ifndef LOOPSCOPE_REPORT_EVENT_COLUMNS_H
#define LOOPSCOPE_REPORT_EVENT_COLUMNS_H

#include "profile/profile.h"
#include "report/table.h"

typedef struct {
    ARRAY(column) all; /* one with no title is not for text */
    text_pool names;
} event_columns;

event_columns event_columns_make(const profile *loaded);
void event_columns_free(event_columns *columns);

#endif
