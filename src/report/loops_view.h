#ifndef LOOPSCOPE_REPORT_LOOPS_VIEW_H
#define LOOPSCOPE_REPORT_LOOPS_VIEW_H

#include "report/table.h"

/* The few columns with which the summary shows the rows of LOOPS_VIEW. */
extern const column *const LOOPS_BRIEF_COLUMNS[];

#endif
