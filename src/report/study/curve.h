/* The points of a scaling study, and what each function and loop loses along them. */
#ifndef LOOPSCOPE_REPORT_STUDY_CURVE_H
#define LOOPSCOPE_REPORT_STUDY_CURVE_H

#include "report/study/study_views.h"

/* Its good runs are `count` neighbours in the series. With none, its figures are NAN. */
typedef struct {
    const study_configuration *configuration;
    size_t first;
    size_t count;
    uint32_t median_run;
    size_t threads;
    size_t ranks;
    size_t cores; /* that it had; 0 when unknown */
    dispersion wall;
    double speedup;
    double efficiency;
} curve_point;

static inline double curve_point_size(const curve_point *point)
{
    return (double)point->threads * (double)point->ranks;
}

static inline bool curve_point_is_crowded(const curve_point *point)
{
    return point->cores && curve_point_size(point) > (double)point->cores;
}

typedef struct {
    bool is_weak;
    series *runs;
    ARRAY(curve_point) points;
    /* Of those with runs, the first with the fewest threads in all, and the last with the most. */
    const curve_point *reference;
    const curve_point *largest;
    double serial_fraction; /* or NAN */
} curve;

/* The configurations of the chosen one's variant. Call curve_free() in either case. */
bool curve_read(const study *saved, const study_view_options *options, page *sheet, curve *found,
                error *err);
void curve_free(curve *found);

/* NAN when the row has no time there, or the point no runs. */
double curve_row_efficiency(const curve *found, const series_row *row, const curve_point *point);

typedef enum {
    CAUSE_NONE, /* nothing is lost beyond sampling error and a few per cent */
    CAUSE_SERIAL,
    CAUSE_IMBALANCE,
    CAUSE_MORE_CPU_TIME,
    CAUSE_MPI,
    CAUSE_OPENMP,
    CAUSE_LOCKS,
    CAUSE_COUNT,
} loss_cause;

/* At the largest point. */
typedef struct {
    const series_row *row;
    double slowest_s;
    double lost_s;
    double error_s; /* half the 95% interval of `lost_s`, from sampling */
    loss_cause cause;
} row_loss;

row_loss curve_row_loss(const curve *found, const series_row *row);

#endif
