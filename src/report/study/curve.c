#include "report/study/curve.h"

#include <math.h>

/* A row is serial when one thread has this share of its time. */
static const double SERIAL_SHARE = 0.9;
static const double NOTABLE_LOSS = 0.1;

static void describe_point(const study *saved, const run_list *numbers, const series *runs,
                           curve_point *point)
{
    const study_configuration *own = point->configuration;
    value_list walls = {0};
    for (size_t i = 0; i < point->count; i++) {
        ARRAY_PUSH(&walls, runs->runs[point->first + i].wall_s);
    }
    point->wall = statistics_describe(&walls);
    ARRAY_FREE(&walls);
    const series_run *seen = point->count ? &runs->runs[point->first] : &(series_run){0};
    point->ranks = own->ranks ? own->ranks : seen->ranks ? seen->ranks : 1;
    point->threads = own->threads;
    point->cores = seen->cores;
    if (point->count) {
        run_list part = {numbers->items + point->first, point->count, 0};
        point->median_run = study_views_median_run(saved, &part);
    }
}

/* Where the study does not set the threads, those seen at its first point stand for all, since a
 * runtime's own threads may pass for working ones in a rank that mostly waits. */
static void settle_threads(curve *found)
{
    size_t seen = 0;
    for (size_t i = 0; i < found->points.count && !seen; i++) {
        const curve_point *point = &found->points.items[i];
        seen = point->count ? found->runs->runs[point->first].working_threads / point->ranks : 0;
    }
    for (size_t i = 0; i < found->points.count; i++) {
        curve_point *point = &found->points.items[i];
        point->threads = point->threads ? point->threads : seen ? seen : 1;
    }
}

/* Points with more threads than cores tell nothing of the program. */
static double fit(const curve *found)
{
    value_list cores = {0};
    value_list seconds = {0};
    for (size_t i = 0; i < found->points.count; i++) {
        const curve_point *point = &found->points.items[i];
        if (point->count && !curve_point_is_crowded(point)) {
            ARRAY_PUSH(&cores, curve_point_size(point));
            ARRAY_PUSH(&seconds, point->wall.median);
        }
    }
    double fraction = statistics_serial_fraction(&cores, &seconds, found->is_weak);
    ARRAY_FREE(&cores);
    ARRAY_FREE(&seconds);
    return fraction;
}

static void relate_points(curve *found)
{
    for (size_t i = 0; i < found->points.count; i++) {
        const curve_point *point = &found->points.items[i];
        if (point->count &&
            (!found->reference || curve_point_size(point) < curve_point_size(found->reference))) {
            found->reference = point;
        }
        if (point->count &&
            (!found->largest || curve_point_size(point) >= curve_point_size(found->largest))) {
            found->largest = point;
        }
    }
    for (size_t i = 0; found->reference && i < found->points.count; i++) {
        curve_point *point = &found->points.items[i];
        double growth = curve_point_size(point) / curve_point_size(found->reference);
        double ratio = found->reference->wall.median / point->wall.median;
        point->speedup = found->is_weak ? ratio * growth : ratio;
        point->efficiency = point->speedup / growth;
    }
    found->serial_fraction = fit(found);
}

bool curve_read(const study *saved, const study_view_options *options, page *sheet, curve *found,
                error *err)
{
    *found = (curve){.is_weak = saved->is_weak};
    const char *variant = saved->configurations.items[options->configuration].variant;
    run_list numbers = {0};
    for (uint32_t i = 0; i < saved->configurations.count; i++) {
        if (text_equal(saved->configurations.items[i].variant, variant)) {
            run_list own = study_good_runs(saved, i, RUNS_ALL);
            ARRAY_PUSH(&found->points, (curve_point){&saved->configurations.items[i], numbers.count,
                                                     .count = own.count});
            for (size_t j = 0; j < own.count; j++) {
                ARRAY_PUSH(&numbers, own.items[j]);
            }
            ARRAY_FREE(&own);
        }
    }
    if (numbers.count || study_views_find_runs(saved, options->configuration, &numbers, err)) {
        found->runs = series_of_study(saved, &numbers, &options->reading, sheet, err);
    }
    for (size_t i = 0; found->runs && i < found->points.count; i++) {
        describe_point(saved, &numbers, found->runs, &found->points.items[i]);
    }
    if (found->runs) {
        settle_threads(found);
        relate_points(found);
    }
    ARRAY_FREE(&numbers);
    return found->runs;
}

void curve_free(curve *found)
{
    series_free(found->runs);
    ARRAY_FREE(&found->points);
}

static row_time median_time(const series_row *row, const curve_point *point)
{
    value_list self = {0};
    value_list slowest = {0};
    for (size_t i = point->first; i < point->first + point->count; i++) {
        ARRAY_PUSH(&self, row->times[i].self_s);
        ARRAY_PUSH(&slowest, row->times[i].slowest_s);
    }
    row_time time = {statistics_describe(&self).median, statistics_describe(&slowest).median};
    ARRAY_FREE(&self);
    ARRAY_FREE(&slowest);
    return time;
}

static double ideal_share(const curve *found, const curve_point *point)
{
    return found->is_weak ? 1 : curve_point_size(found->reference) / curve_point_size(point);
}

double curve_row_efficiency(const curve *found, const series_row *row, const curve_point *point)
{
    double slowest_s = median_time(row, point).slowest_s;
    return slowest_s > 0 ? median_time(row, found->reference).slowest_s *
                               ideal_share(found, point) / slowest_s
                         : NAN;
}

/* What is lost is the slowest thread's excess over the mean, and the mean's over the ideal. */
static loss_cause find_cause(const series_row *row, row_time time, double ideal_s, double size)
{
    if (row->waits_in) {
        return row->waits_in == CATEGORY_MPI      ? CAUSE_MPI
               : row->waits_in == CATEGORY_OPENMP ? CAUSE_OPENMP
                                                  : CAUSE_LOCKS;
    }
    if (size > 1 && time.slowest_s >= SERIAL_SHARE * time.self_s) {
        return CAUSE_SERIAL;
    }
    double mean_s = time.self_s / size;
    return time.slowest_s - mean_s > mean_s - ideal_s ? CAUSE_IMBALANCE : CAUSE_MORE_CPU_TIME;
}

row_loss curve_row_loss(const curve *found, const series_row *row)
{
    const curve_point *largest = found->largest;
    row_time time = median_time(row, largest);
    double share = ideal_share(found, largest);
    double ideal_s = median_time(row, found->reference).slowest_s * share;
    double period_s = found->runs->runs[largest->first].period_s;
    row_loss loss = {row, time.slowest_s, time.slowest_s - ideal_s,
                     1.96 * sqrt(period_s * (time.slowest_s / (double)largest->count +
                                             ideal_s * share / (double)found->reference->count)),
                     CAUSE_NONE};
    if (loss.lost_s > fmax(loss.error_s, NOTABLE_LOSS * time.slowest_s)) {
        loss.cause = find_cause(row, time, ideal_s, curve_point_size(largest));
    }
    return loss;
}
