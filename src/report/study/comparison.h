/* Two series of runs side by side, with a verdict on each difference. */
#ifndef LOOPSCOPE_REPORT_STUDY_COMPARISON_H
#define LOOPSCOPE_REPORT_STUDY_COMPARISON_H

#include "report/study/series.h"

typedef struct {
    const series *before;
    const series *after;
    bool took_turns; /* their runs were interleaved */
    size_t top;      /* rows of text; 0 for as many as usual */
} comparison_options;

/* Adds `wall` and `rows` to the object, and blocks and warnings to the page. Returns by how many
 * per cent the run has certainly grown longer; 0 if that is not certain. */
double comparison_add(page *sheet, datum *object, const comparison_options *options);

const char *comparison_name_verdict(change_verdict verdict);

#endif
