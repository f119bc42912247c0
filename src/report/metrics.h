/* Figures about a whole run. Private to report. */
#ifndef LOOPSCOPE_REPORT_METRICS_H
#define LOOPSCOPE_REPORT_METRICS_H

#include "report/columns.h"

typedef struct {
    double loops_s;
    double innermost_s;
    double unknown_s;
    /* Time in functions with no source lines, and the module of the hottest. */
    double lineless_s;
    const profile_module *lineless_module;
    /* The loop whose slowest thread is furthest above the mean, if that is more than chance.
     * Else its key is NO_INDEX. */
    tally_row uneven_loop;
    const grouped_thread *busiest;
    double mean_cpu_s;
} run_metrics;

run_metrics metrics_measure(const profile *loaded, const group *whole);
table metrics_table(const profile *loaded, const group *whole, const run_metrics *metrics);

#endif
