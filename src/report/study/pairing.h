/* Finds the same function or loop in two builds, whose binaries, lines and compilers may differ. */
#ifndef LOOPSCOPE_REPORT_STUDY_PAIRING_H
#define LOOPSCOPE_REPORT_STUDY_PAIRING_H

#include "report/study/series.h"

/* One of them may be NULL. */
typedef struct {
    const series_row *before;
    const series_row *after;
} row_pair;

typedef ARRAY(row_pair) pair_list;

/* Every row of both is in exactly one pair. */
pair_list pairing_find(const series *before, const series *after);

#endif
