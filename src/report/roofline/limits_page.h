/* A CPU's limits, for people and for programs. */
#ifndef LOOPSCOPE_REPORT_ROOFLINE_LIMITS_PAGE_H
#define LOOPSCOPE_REPORT_ROOFLINE_LIMITS_PAGE_H

#include "report/page.h"
#include "report/roofline/run_limits.h"

/* The result of `loopscope calibrate`. The type's texts must outlive it. */
page *limits_page_make(cpu_type type, const machine_limits *limits);

/* Adds the keys `limits` and `limits_note`, of which one is null. `found` is NULL without a run. */
void limits_page_add_data(page *sheet, const run_limits *found, datum *parent);

/* The main figures, or why there are none, as a new string. */
char *limits_page_describe(const run_limits *found);

#endif
