/* How fast a loop ran in a recorded run, for one thread. */
#ifndef LOOPSCOPE_ANALYSIS_RATES_LOOP_RATE_H
#define LOOPSCOPE_ANALYSIS_RATES_LOOP_RATE_H

#include <stdbool.h>

/* A figure that is not known is 0. */
typedef struct {
    const char *method; /* NULL when no method is valid */
    /* Why there is no method, or no FLOPs and bytes: a code and a clause. Else NULL. */
    const char *obstacle;
    const char *note;
    double trip_count;       /* iterations for each entry: the mean over the entries */
    double trip_error;       /* half the width of its 95% interval, as a share of it */
    double ns_per_iteration; /* with nested loops and callees */
    double error;            /* likewise, for this and all below */
    bool has_work;           /* the next two are known */
    double gflops;           /* with those of nested loops */
    double gbytes_per_s;     /* of all loads and stores, likewise */
    double around_share;     /* of `ns_per_iteration`: that of the set-up around a short loop */
} loop_rate;

#endif
