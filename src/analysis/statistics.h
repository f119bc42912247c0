/* What repeated runs can and cannot tell. */
#ifndef LOOPSCOPE_ANALYSIS_STATISTICS_H
#define LOOPSCOPE_ANALYSIS_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/array.h"

typedef ARRAY(double) value_list;

/* All NAN for no values. */
typedef struct {
    double median;
    double least;
    double most;
    double spread; /* the range over the median; NAN for one value too */
} dispersion;

dispersion statistics_describe(const value_list *values);

/* Whether a value stands apart from at least three others, by more than their own scatter and than
 * the sampling error of that period, which may be 0. */
bool statistics_is_outlier(const value_list *values, size_t index, double period_s);

/* The t above which, or below whose negative, a share `tail` of Student's distribution lies. */
double statistics_t_limit(double tail, double freedom);

/* A time in each of several runs. */
typedef struct {
    value_list seconds;
    double period_s; /* of its samples; 0 for a time that was read from a clock */
    bool is_exact;   /* it is a figure that the program printed, in any unit */
} timings;

typedef enum { VERDICT_UNCLEAR, VERDICT_FASTER, VERDICT_SLOWER } change_verdict;

typedef struct {
    change_verdict verdict;
    double least_factor; /* by which the medians had to differ for another verdict than unclear */
} judgement;

/* Of `tests` such judgements of equal times, the chance that any is not unclear is about 5% or
 * less. Runs that did not take turns may also differ by a change in the machine. */
judgement statistics_judge(const timings *before, const timings *after, size_t tests,
                           bool took_turns);

/* The serial share of the work on one core, by least squares, from 0 to 1; NAN without two
 * different core counts. Strong scaling fits T = a + b / p, and weak scaling T = a p + b. */
double statistics_serial_fraction(const value_list *cores, const value_list *seconds, bool is_weak);

#endif
