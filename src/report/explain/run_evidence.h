/* Pools the counts of iterations that a group's threads have for the loops under review. */
#ifndef LOOPSCOPE_REPORT_EXPLAIN_RUN_EVIDENCE_H
#define LOOPSCOPE_REPORT_EXPLAIN_RUN_EVIDENCE_H

#include "report/explain/selection.h"

/* Fills the `evidence` of each reviewed function. Their instructions must have their samples. */
void run_evidence_give(const profile *loaded, const selection *chosen);

#endif
