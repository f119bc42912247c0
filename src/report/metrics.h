/* Figures about a whole run. Private to report. */
#ifndef LOOPSCOPE_REPORT_METRICS_H
#define LOOPSCOPE_REPORT_METRICS_H

#include "report/balance.h"
#include "report/columns.h"
#include "report/explain/prospects.h"

typedef struct run_metrics {
    double runtime_s; /* in MPI, OpenMP and locks. The rest leaves it out */
    double loops_s;
    double innermost_s;
    double unknown_s;
    /* Work in functions with no source lines, and the module of the hottest. */
    double lineless_s;
    const profile_module *lineless_module;
    tally_rows categories;
    balance work;
    selection reviewed;
    prospects outlook;
} run_metrics;

run_metrics metrics_measure(const view_inputs *inputs, const group *whole);
void metrics_free(run_metrics *metrics);
table metrics_table(const profile *loaded, const group *whole, const run_metrics *metrics);

#endif
