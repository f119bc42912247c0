/* How a program scales, and what stops it. */
#include <inttypes.h>
#include <math.h>

#include "report/study/curve.h"

/* Of the largest point's wall time. */
static const double NOTABLE_LOSS = 0.005;
static const double HOT_SHARE = 0.02;

static const char *const CSV_PATHS[] = {"threads", "ranks",   "wall_s",  "min_s",
                                        "max_s",   "repeats", "speedup", "efficiency",
                                        "status",  "run",     "name",    NULL};

static const struct {
    const char *code;
    const char *phrase;
} CAUSES[CAUSE_COUNT] = {
    [CAUSE_SERIAL] = {"serial", "one thread does it"},
    [CAUSE_IMBALANCE] = {"imbalanced", "some threads have more of it than others"},
    [CAUSE_MORE_CPU_TIME] = {"more-cpu-time", "it takes more CPU time in all, as when work is "
                                              "repeated or threads compete for memory"},
    [CAUSE_MPI] = {"mpi-wait", "even the busiest rank waits there"},
    [CAUSE_OPENMP] = {"openmp-wait", "even the busiest thread waits there"},
    [CAUSE_LOCKS] = {"lock-wait", "even the busiest thread waits there"},
};

static const char *describe_size(page *sheet, const curve_point *point)
{
    const char *threads =
        page_text(sheet, "%zu thread%s", point->threads, text_plural(point->threads));
    if (!point->configuration->ranks && point->ranks == 1) {
        return threads;
    }
    return page_text(sheet, "%zu rank%s%s%s", point->ranks, text_plural(point->ranks),
                     point->threads > 1 ? " of " : "", point->threads > 1 ? threads : "");
}

static void forget_warning(page *sheet, const char *code)
{
    size_t kept = 0;
    for (size_t i = 0; i < sheet->warnings.count; i++) {
        if (!text_equal(sheet->warnings.items[i].code, code)) {
            sheet->warnings.items[kept++] = sheet->warnings.items[i];
        }
    }
    sheet->warnings.count = kept;
}

static void warn_of_crowding(page *sheet, const curve *found)
{
    for (size_t i = 0; i < found->points.count; i++) {
        const curve_point *point = &found->points.items[i];
        if (curve_point_is_crowded(point)) {
            forget_warning(sheet, "oversubscribed");
            page_warn(sheet, "oversubscribed",
                      page_text(sheet,
                                "with %s there are more threads than cores (%zu). Such runs "
                                "cannot scale, and the fit leaves them out",
                                describe_size(sheet, point), point->cores));
            return;
        }
    }
}

static void add_verdict(page *sheet, const curve *found)
{
    const curve_point *largest = found->largest;
    const char *sizes[] = {describe_size(sheet, found->reference), describe_size(sheet, largest)};
    datum_add(&sheet->data, "mode", cell_text(found->is_weak ? "weak" : "strong"));
    datum_add(&sheet->data, "serial_fraction", cell_real(found->serial_fraction));
    if (largest != found->reference) {
        page_add_labelled(sheet, "Result",
                          page_text(sheet, "from %s to %s: %.2fx the %s, %.0f%% efficiency",
                                    sizes[0], sizes[1], largest->speedup,
                                    found->is_weak ? "work a second" : "speed",
                                    100 * largest->efficiency));
    }
    if (isnan(found->serial_fraction)) {
        return;
    }
    char *text =
        text_format("%.1f%% of the work on one core, by fit", 100 * found->serial_fraction);
    if (found->serial_fraction >= 0.001) {
        text_append(&text, ", which allows %.3gx at most", 1 / found->serial_fraction);
    }
    page_add_labelled(sheet, "Serial", page_take(sheet, text));
}

static const column RANKS = {.title = "Ranks", .style = STYLE_COUNT};
static const column THREADS = {.title = "Threads", .style = STYLE_COUNT};
static const column WALL = {.title = "Wall s", .style = STYLE_SECONDS};
static const column SPREAD = {.title = "Spread %", .style = STYLE_PERCENT};
static const column SPEEDUP = {.title = "Speed-up", .style = STYLE_SECONDS};
static const column EFFICIENCY = {.title = "Efficiency %", .style = STYLE_PERCENT};
static const column RUN = {.title = "Run", .style = STYLE_COUNT};
static const column REMARK = {.title = "Remark", .style = STYLE_NAME};
static const column *const POINT_COLUMNS[] = {&RANKS,      &THREADS, &WALL,   &SPREAD, &SPEEDUP,
                                              &EFFICIENCY, &RUN,     &REMARK, NULL};

static const char *status_of(const study *saved, const curve_point *point)
{
    for (size_t i = 0; !point->count && i < saved->runs.count; i++) {
        if (&saved->configurations.items[saved->runs.items[i].configuration] ==
            point->configuration) {
            return OUTCOME_NAMES[OUTCOME_RUN_FAILED];
        }
    }
    return OUTCOME_NAMES[point->count ? OUTCOME_OK : OUTCOME_SKIPPED];
}

/* What its slowest and its quickest run give, against the reference's median. */
static void add_bounds(datum *object, const curve_point *point)
{
    double slowest = point->wall.median / point->wall.most;
    double quickest = point->wall.median / point->wall.least;
    datum_add(object, "speedup_ideal", cell_real(point->speedup / point->efficiency));
    datum_add(object, "speedup_min", cell_real(point->speedup * slowest));
    datum_add(object, "speedup_max", cell_real(point->speedup * quickest));
    datum_add(object, "efficiency_min", cell_real(point->efficiency * slowest));
    datum_add(object, "efficiency_max", cell_real(point->efficiency * quickest));
}

static table add_points(page *sheet, const study *saved, const curve *found)
{
    datum *list = datum_add_list(&sheet->data, "runs");
    table rows = table_new(POINT_COLUMNS);
    for (size_t i = 0; i < found->points.count; i++) {
        const curve_point *point = &found->points.items[i];
        const char *status = status_of(saved, point);
        cell run = point->count ? cell_integer(point->median_run) : UNKNOWN_CELL;
        datum *object = datum_add_object(list, NULL);
        datum_add(object, "name", cell_text(point->configuration->name));
        datum_add(object, "threads", cell_unless_zero(point->threads));
        datum_add(object, "ranks", cell_unless_zero(point->ranks));
        datum_add(object, "wall_s", cell_real(point->wall.median));
        datum_add(object, "min_s", cell_real(point->wall.least));
        datum_add(object, "max_s", cell_real(point->wall.most));
        datum_add(object, "repeats", cell_integer((int64_t)point->count));
        datum_add(object, "speedup", cell_real(point->speedup));
        datum_add(object, "efficiency", cell_real(point->efficiency));
        datum_add(object, "cores", cell_unless_zero(point->cores));
        datum_add(object, "status", cell_text(status));
        datum_add(object, "run", run);
        add_bounds(object, point);
        table_add_row(
            &rows, (cell[]){cell_unless_zero(
                                point->configuration->ranks || point->ranks > 1 ? point->ranks : 0),
                            cell_unless_zero(point->threads), cell_real(point->wall.median),
                            cell_real(100 * point->wall.spread), cell_real(point->speedup),
                            cell_real(100 * point->efficiency), run,
                            cell_text(!point->count                   ? status
                                      : curve_point_is_crowded(point) ? "too few cores"
                                                                      : NULL)});
    }
    sheet->csv_rows = list;
    sheet->csv_paths = CSV_PATHS;
    return rows;
}

static int compare_losses(const void *left, const void *right)
{
    const row_loss *a = left;
    const row_loss *b = right;
    int order = COMPARE(b->lost_s, a->lost_s);
    return order ? order : COMPARE(b->row->is_loop, a->row->is_loop);
}

typedef ARRAY(row_loss) loss_list;

static loss_list add_row_data(page *sheet, const curve *found)
{
    loss_list losses = {0};
    for (size_t i = 0; i < found->runs->rows.count; i++) {
        row_loss loss = curve_row_loss(found, &found->runs->rows.items[i]);
        if (loss.slowest_s > 0 || loss.lost_s != 0) {
            ARRAY_PUSH(&losses, loss);
        }
    }
    ARRAY_SORT(&losses, compare_losses);
    datum *list = datum_add_list(&sheet->data, "rows");
    for (size_t i = 0; i < losses.count; i++) {
        const row_loss *loss = &losses.items[i];
        datum *object = series_row_add_data(sheet, loss->row, list);
        datum *efficiency = datum_add_list(object, "efficiency");
        for (size_t j = 0; j < found->points.count; j++) {
            datum_add(efficiency, NULL,
                      cell_real(curve_row_efficiency(found, loss->row, &found->points.items[j])));
        }
        datum_add(object, "slowest_s", cell_real(loss->slowest_s));
        datum_add(object, "lost_s", cell_real(loss->lost_s));
        datum_add(object, "lost_s_error", cell_real(loss->error_s));
        datum_add(object, "cause", cell_text(CAUSES[loss->cause].code));
    }
    return losses;
}

/* People need no row for a function whose loops hold nearly all of its time. */
static bool is_told_by_loops(const loss_list *losses, const row_loss *function)
{
    double in_loops_s = 0;
    for (size_t i = 0; !function->row->is_loop && i < losses->count; i++) {
        const row_loss *loss = &losses->items[i];
        bool is_own = loss->row->is_loop && loss->row->function == function->row->function;
        in_loops_s += is_own ? loss->slowest_s : 0;
    }
    return in_loops_s > 0 && in_loops_s >= 0.75 * function->slowest_s;
}

static const column LOST = {.title = "Lost s", .style = STYLE_SECONDS};
static const column ERROR = {.title = "+/-", .style = STYLE_SECONDS};
static const column ROW_EFFICIENCY = {.title = "Eff. %", .style = STYLE_PERCENT};
static const column CAUSE = {.title = "Cause", .style = STYLE_LABEL};
static const column *const LOSS_COLUMNS[] = {
    &LOST, &ERROR, &ROW_EFFICIENCY, &CAUSE, &STUDY_FUNCTION, &STUDY_LOOP, NULL};

static void blame(page *sheet, const row_loss *loss)
{
    cell place = series_row_place(sheet, loss->row);
    bool has_place = place.kind == CELL_TEXT;
    page_add_labelled(sheet, "Blame",
                      page_text(sheet, "%s%s%s%s loses %.2f s: %s", has_place ? "loop " : "",
                                has_place ? place.text : "", has_place ? " in " : "",
                                loss->row->function, loss->lost_s, CAUSES[loss->cause].phrase));
}

static table tabulate_losses(page *sheet, const curve *found, const loss_list *losses, size_t top)
{
    table rows = table_new(LOSS_COLUMNS);
    double wall_s = found->largest->wall.median;
    for (size_t i = 0; found->largest != found->reference && i < losses->count; i++) {
        const row_loss *loss = &losses->items[i];
        bool matters = (loss->cause && loss->lost_s >= NOTABLE_LOSS * wall_s) ||
                       loss->slowest_s >= HOT_SHARE * wall_s;
        if (is_told_by_loops(losses, loss) || !study_views_has_room(&rows, top, matters)) {
            continue;
        }
        if (rows.row_count == 0 && loss->cause && loss->lost_s >= HOT_SHARE * wall_s) {
            blame(sheet, loss);
        }
        table_add_row(
            &rows,
            (cell[]){cell_real(loss->lost_s), cell_real(loss->error_s),
                     cell_real(100 * curve_row_efficiency(found, loss->row, found->largest)),
                     cell_text(CAUSES[loss->cause].code), page_cell(sheet, loss->row->function),
                     series_row_place(sheet, loss->row)});
    }
    return rows;
}

/* What no row can hold: the time in which even the busiest thread sleeps or waits for a core. */
static void note_idle_time(page *sheet, const curve *found, const loss_list *losses)
{
    const curve_point *largest = found->largest;
    double lost_s = largest->wall.median * (1 - largest->efficiency);
    double in_rows_s = 0;
    for (size_t i = 0; i < losses->count; i++) {
        in_rows_s += losses->items[i].row->is_loop ? 0 : losses->items[i].lost_s;
    }
    double rest_s = fmax(lost_s - in_rows_s, 0);
    datum_add(&sheet->data, "lost_s", cell_real(lost_s));
    datum_add(&sheet->data, "lost_off_cpu_s", cell_real(rest_s));
    if (rest_s >= 2 * HOT_SHARE * largest->wall.median) {
        page_add_labelled(sheet, "Off CPU",
                          page_text(sheet,
                                    "%.2f s of the %.2f s lost is in no row: threads sleep, as in "
                                    "I/O or at a barrier, or wait for a core",
                                    rest_s, lost_s));
    }
}

static bool fill(page *sheet, const study *saved, const study_view_options *options, error *err)
{
    if (saved->kind != STUDY_SCALE) {
        return error_set(err, "%s is no scaling study; make one with 'loopscope scale'",
                         saved->directory);
    }
    curve found;
    bool is_read = curve_read(saved, options, sheet, &found, err);
    if (is_read) {
        const char *variant = found.reference->configuration->variant;
        datum_add(&sheet->data, "variant", cell_text(variant));
        page_add_labelled(sheet, "Variant",
                          variant ? page_text(sheet, "%s; --variant NAME shows another", variant)
                                  : NULL);
        warn_of_crowding(sheet, &found);
        add_verdict(sheet, &found);
        table points = add_points(sheet, saved, &found);
        loss_list losses = add_row_data(sheet, &found);
        table rows = tabulate_losses(sheet, &found, &losses, options->top);
        note_idle_time(sheet, &found, &losses);
        study_views_add_table(sheet, NULL, points);
        study_views_add_table(sheet,
                              page_text(sheet, "Time lost with %s, on each row's slowest thread",
                                        describe_size(sheet, found.largest)),
                              rows);
        ARRAY_FREE(&losses);
    }
    curve_free(&found);
    return is_read;
}

const study_view SCALING_VIEW = {"scaling", "Scaling", fill};
