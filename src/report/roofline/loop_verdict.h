/* A loop's verdict, for people and for programs. */
#ifndef LOOPSCOPE_REPORT_ROOFLINE_LOOP_VERDICT_H
#define LOOPSCOPE_REPORT_ROOFLINE_LOOP_VERDICT_H

#include "analysis/review.h"
#include "report/page.h"

/* Adds its keys to the loop's `measured` object. */
void loop_verdict_add_data(const loop_review *loop, datum *measured);

/* A new string; NULL for a loop with no rate. */
char *loop_verdict_describe(page *sheet, const loop_review *loop);

/* As in JSON, and in a few words for people. NULL when unknown. */
const char *loop_verdict_name(const loop_bound *bound);
const char *loop_verdict_phrase(const loop_bound *bound);

#endif
