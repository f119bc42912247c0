#include "analysis/statistics.h"

#include <math.h>

#include "base/memory.h"

static const double FALSE_ALARMS = 0.05;
/* These are standard deviations of the logarithm of a time. The first is assumed of single runs.
 * The second, which weighs as much as PRIOR_RUNS, keeps a few runs that agree by luck from claiming
 * too much. */
static const double UNKNOWN_NOISE = 0.12;
static const double PRIOR_NOISE = 0.03;
static const double PRIOR_RUNS = 3;
/* Between one series of runs and the next, a machine that shows any scatter drifts by far more. */
static const double DRIFT_OVER_SCATTER = 10;
static const double LEAST_DRIFT = 0.05;
static const double MOST_DRIFT = 0.10;
/* A process takes a few milliseconds more or less to start, whatever it does. */
static const double CLOCK_NOISE_S = 0.003;

static const double MAD_TO_DEVIATION = 1.4826;
static const double OUTLIER_DEVIATIONS = 3.5;
static const double LEAST_OUTLIER_SHARE = 0.05;

static int compare_values(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

dispersion statistics_describe(const value_list *values)
{
    size_t count = values->count;
    if (count == 0) {
        return (dispersion){NAN, NAN, NAN, NAN};
    }
    double *sorted = memory_copy(values->items, count, sizeof *sorted);
    array_sort(sorted, count, sizeof *sorted, compare_values);
    dispersion found = {(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[0],
                        sorted[count - 1], NAN};
    if (count > 1 && found.median > 0) {
        found.spread = (found.most - found.least) / found.median;
    }
    free(sorted);
    return found;
}

bool statistics_is_outlier(const value_list *values, size_t index, double period_s)
{
    double median = statistics_describe(values).median;
    value_list distances = {0};
    for (size_t i = 0; i < values->count; i++) {
        ARRAY_PUSH(&distances, fabs(values->items[i] - median));
    }
    double deviation = fmax(MAD_TO_DEVIATION * statistics_describe(&distances).median,
                            sqrt((median + period_s) * period_s));
    ARRAY_FREE(&distances);
    return values->count > 3 &&
           fabs(values->items[index] - median) >
               fmax(OUTLIER_DEVIATIONS * deviation, LEAST_OUTLIER_SHARE * median);
}

/* With t = sqrt(freedom) tan(angle), the density is proportional to cos(angle)^(freedom - 1).
 * Simpson's rule gives its integral from `angle` to the right angle. */
static double area_beyond(double angle, double freedom)
{
    enum { STEPS = 512 };
    double width = (M_PI_2 - angle) / STEPS;
    double sum = 0;
    for (int i = 0; i <= STEPS; i++) {
        double weight = i == 0 || i == STEPS ? 1 : i % 2 ? 4 : 2;
        sum += weight * pow(fmax(cos(angle + i * width), 0), freedom - 1);
    }
    return sum * width / 3;
}

double statistics_t_limit(double tail, double freedom)
{
    /* Beyond this the distribution is as good as normal, and too narrow for the steps above. */
    freedom = fmin(freedom, 1000);
    double wanted = tail * area_beyond(0, freedom);
    double low = 0;
    double high = M_PI_2;
    for (int i = 0; i < 24; i++) {
        double middle = (low + high) / 2;
        *(area_beyond(middle, freedom) > wanted ? &low : &high) = middle;
    }
    return sqrt(freedom) * tan(low);
}

/* Of the logarithms. Half a sample is added, so that a time with none has a logarithm. */
typedef struct {
    double mean;
    double median;
    double squares;        /* the sum of squared deviations */
    double least_variance; /* of one run, from the way it is measured */
} moments;

static moments moments_of(const timings *side)
{
    double count = (double)side->seconds.count;
    double padding = side->period_s / 2;
    double median_s = statistics_describe(&side->seconds).median + padding;
    moments found = {.median = log(median_s),
                     .least_variance = side->period_s > 0 ? side->period_s / median_s
                                       : side->is_exact   ? 0
                                                          : pow(CLOCK_NOISE_S / median_s, 2)};
    for (size_t i = 0; i < side->seconds.count; i++) {
        found.mean += log(side->seconds.items[i] + padding) / count;
    }
    for (size_t i = 0; i < side->seconds.count; i++) {
        found.squares += pow(log(side->seconds.items[i] + padding) - found.mean, 2);
    }
    return found;
}

judgement statistics_judge(const timings *before, const timings *after, size_t tests,
                           bool took_turns)
{
    double counts[] = {(double)before->seconds.count, (double)after->seconds.count};
    moments sides[] = {moments_of(before), moments_of(after)};
    bool is_single = counts[0] + counts[1] <= 2;
    double freedom = counts[0] + counts[1] - 2 + PRIOR_RUNS;
    double pooled =
        (sides[0].squares + sides[1].squares + PRIOR_RUNS * PRIOR_NOISE * PRIOR_NOISE) / freedom;
    /* The part of the variance that is estimated from the runs, and the part that is not. */
    double estimated = 0;
    double scatter = sqrt((sides[0].squares + sides[1].squares) / fmax(freedom - PRIOR_RUNS, 1));
    double drift = fmin(fmax(DRIFT_OVER_SCATTER * scatter, LEAST_DRIFT), MOST_DRIFT);
    double assumed = took_turns || is_single ? 0 : drift * drift;
    for (int i = 0; i < 2; i++) {
        if (is_single) {
            assumed += UNKNOWN_NOISE * UNKNOWN_NOISE + sides[i].least_variance;
        } else {
            estimated += pooled / counts[i];
            assumed += fmax(sides[i].least_variance - pooled, 0) / counts[i];
        }
    }
    double variance = estimated + assumed;
    /* Satterthwaite's degrees of freedom, and Bonferroni's allowance for the other tests. */
    double limit = sqrt(variance) * statistics_t_limit(FALSE_ALARMS / (double)tests,
                                                       freedom * pow(variance / estimated, 2));
    double by_mean = sides[1].mean - sides[0].mean;
    double by_median = sides[1].median - sides[0].median;
    return (judgement){by_mean > limit && by_median > limit     ? VERDICT_SLOWER
                       : by_mean < -limit && by_median < -limit ? VERDICT_FASTER
                                                                : VERDICT_UNCLEAR,
                       exp(limit)};
}

double statistics_serial_fraction(const value_list *cores, const value_list *seconds, bool is_weak)
{
    double count = (double)cores->count;
    double mean_x = 0;
    double mean_y = 0;
    bool varies = false;
    for (size_t i = 0; i < cores->count; i++) {
        mean_x += (is_weak ? cores->items[i] : 1 / cores->items[i]) / count;
        mean_y += seconds->items[i] / count;
        varies |= cores->items[i] != cores->items[0];
    }
    double squares = 0;
    double products = 0;
    for (size_t i = 0; i < cores->count; i++) {
        double x = (is_weak ? cores->items[i] : 1 / cores->items[i]) - mean_x;
        squares += x * x;
        products += x * (seconds->items[i] - mean_y);
    }
    if (!varies) {
        return NAN;
    }
    double slope = products / squares;
    double intercept = mean_y - slope * mean_x;
    double serial = fmax(is_weak ? slope : intercept, 0);
    double parallel = fmax(is_weak ? intercept : slope, 0);
    return serial / (serial + parallel);
}
