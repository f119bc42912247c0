/* Gives the reviewed functions of a run the counts of its counting run, if it has one. */
#ifndef LOOPSCOPE_REPORT_EXPLAIN_RUN_COUNTS_H
#define LOOPSCOPE_REPORT_EXPLAIN_RUN_COUNTS_H

#include "report/explain/selection.h"

/* The functions must have their samples. Fills `chosen->count_fault` where counts are not used. */
void run_counts_give(const profile *loaded, selection *chosen);

/* The loop's counts as cells, which are unknown where it has none. */
cell run_counts_iterations(const loop_review *loop);
cell run_counts_entries(const loop_review *loop);

#endif
