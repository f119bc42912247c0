#include "report/study/comparison.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/sampling_error.h"
#include "report/study/pairing.h"
#include "report/study/study_views.h"

/* Rows below either are not judged, so that they do not blunt the verdicts of those that matter. */
static const double LEAST_JUDGED_SHARE = 0.01;
static const double LEAST_JUDGED_SAMPLES = 10;

static const char *const COMPARISON_CSV_PATHS[] = {"kind",
                                                   "function",
                                                   "module",
                                                   "file",
                                                   "before_line",
                                                   "after_line",
                                                   "before_s",
                                                   "after_s",
                                                   "change_s",
                                                   "verdict",
                                                   "least_change_pct",
                                                   "paired",
                                                   "before_vector_pct",
                                                   "after_vector_pct",
                                                   "before_vector_bits",
                                                   "after_vector_bits",
                                                   NULL};

/* Of a side's runs; for a single one, the interval of its sampling. NAN where it has neither. */
typedef struct {
    double least_s;
    double most_s;
} time_range;

typedef struct {
    row_pair rows;
    double before_s;
    double after_s;
    bool is_weighty;
    bool is_judged;
    judgement found;
    time_range ranges[2]; /* before and after */
} change;

typedef ARRAY(change) change_list;

const char *comparison_name_verdict(change_verdict verdict)
{
    static const char *const NAMES[] = {"unclear", "faster", "slower"};
    return NAMES[verdict];
}

static double median_of(timings times, time_range *range)
{
    dispersion figures = statistics_describe(&times.seconds);
    *range = (time_range){figures.least, figures.most};
    if (times.seconds.count == 1) {
        double error_s =
            times.period_s > 0
                ? sampling_error_of_count(figures.median / times.period_s) * times.period_s
                : NAN;
        *range = (time_range){figures.median - error_s, figures.median + error_s};
        range->least_s = range->least_s < 0 ? 0 : range->least_s;
    }
    ARRAY_FREE(&times.seconds);
    return figures.median;
}

static judgement judge(timings before, timings after, size_t tests, bool took_turns)
{
    judgement found = statistics_judge(&before, &after, tests, took_turns);
    ARRAY_FREE(&before.seconds);
    ARRAY_FREE(&after.seconds);
    return found;
}

static bool is_weighty(const series *side, double seconds)
{
    return seconds >= LEAST_JUDGED_SHARE * side->runs[0].cpu_s &&
           seconds >= LEAST_JUDGED_SAMPLES * side->runs[0].period_s;
}

static const series_row *either(const change *own)
{
    return own->rows.after ? own->rows.after : own->rows.before;
}

static bool is_paired(const change *own)
{
    return own->rows.before && own->rows.after;
}

static int compare_changes(const void *left, const void *right)
{
    const change *a = left;
    const change *b = right;
    int order = COMPARE(fabs(b->after_s - b->before_s), fabs(a->after_s - a->before_s));
    order = order ? order : COMPARE(b->after_s, a->after_s);
    return order ? order : COMPARE(either(b)->is_loop, either(a)->is_loop);
}

/* Code that is known only by its address may well be the counterpart of any row of its module. */
static bool may_have_counterpart(const change *own, const change_list *changes)
{
    bool may = either(own)->is_nameless;
    for (size_t i = 0; !may && i < changes->count; i++) {
        const change *other = &changes->items[i];
        may = other->is_weighty && !is_paired(other) && either(other)->is_nameless &&
              !other->rows.after != !own->rows.after &&
              text_equal(either(other)->module, either(own)->module);
    }
    return may;
}

/* Returns the number of judgements, with that of the wall time. */
static size_t find_changes(const comparison_options *options, change_list *changes)
{
    pair_list pairs = pairing_find(options->before, options->after);
    size_t tests = 1;
    for (size_t i = 0; i < pairs.count; i++) {
        change own = {.rows = pairs.items[i]};
        own.before_s =
            median_of(series_row_timings(options->before, own.rows.before), &own.ranges[0]);
        own.after_s = median_of(series_row_timings(options->after, own.rows.after), &own.ranges[1]);
        own.is_weighty =
            is_weighty(options->before, own.before_s) || is_weighty(options->after, own.after_s);
        if (own.before_s > 0 || own.after_s > 0) {
            ARRAY_PUSH(changes, own);
        }
    }
    for (size_t i = 0; i < changes->count; i++) {
        change *own = &changes->items[i];
        own->is_judged = own->is_weighty && (is_paired(own) || !may_have_counterpart(own, changes));
        tests += own->is_judged;
    }
    for (size_t i = 0; i < changes->count; i++) {
        change *own = &changes->items[i];
        own->found = own->is_judged ? judge(series_row_timings(options->before, own->rows.before),
                                            series_row_timings(options->after, own->rows.after),
                                            tests, options->took_turns)
                                    : (judgement){VERDICT_UNCLEAR, NAN};
    }
    ARRAY_SORT(changes, compare_changes);
    ARRAY_FREE(&pairs);
    return tests;
}

static cell vector_pct(const series_row *row)
{
    return row ? cell_real(100.0 * row->use.packed_float_instructions / row->use.float_instructions)
               : UNKNOWN_CELL;
}

static cell vector_bits(const series_row *row)
{
    return row && row->is_loop ? cell_integer(row->use.widest_bits) : UNKNOWN_CELL;
}

static void add_figures(datum *object, const change *own)
{
    datum_add(object, "before_s", cell_real(own->before_s));
    datum_add(object, "after_s", cell_real(own->after_s));
    datum_add(object, "change_s", cell_real(own->after_s - own->before_s));
    datum_add(object, "change_pct", cell_real(100 * (own->after_s / own->before_s - 1)));
    datum_add(object, "least_change_pct", cell_real(100 * (own->found.least_factor - 1)));
    datum_add(object, "verdict", cell_text(comparison_name_verdict(own->found.verdict)));
    datum_add(object, "before_min_s", cell_real(own->ranges[0].least_s));
    datum_add(object, "before_max_s", cell_real(own->ranges[0].most_s));
    datum_add(object, "after_min_s", cell_real(own->ranges[1].least_s));
    datum_add(object, "after_max_s", cell_real(own->ranges[1].most_s));
}

static void add_row_data(page *sheet, const change *own, datum *list)
{
    const series_row *before = own->rows.before;
    const series_row *after = own->rows.after;
    datum *object = series_row_add_data(sheet, either(own), list);
    datum_add(object, "before_line", cell_unless_zero(before ? before->line_first : 0));
    datum_add(object, "after_line", cell_unless_zero(after ? after->line_first : 0));
    datum_add(object, "before_id", page_cell(sheet, before ? before->id : NULL));
    datum_add(object, "after_id", page_cell(sheet, after ? after->id : NULL));
    datum_add(object, "paired", cell_flag(is_paired(own)));
    add_figures(object, own);
    datum_add(object, "before_vector_pct", vector_pct(before));
    datum_add(object, "after_vector_pct", vector_pct(after));
    datum_add(object, "before_vector_bits", vector_bits(before));
    datum_add(object, "after_vector_bits", vector_bits(after));
}

static const char *describe_vectors(page *sheet, const series_row *row)
{
    const vector_use *use = &row->use;
    if (!use->widest_bits) {
        return "scalar";
    }
    return use->packed_float_instructions < use->float_instructions
               ? page_text(sheet, "%.0f%% %" PRIu32 "b", vector_pct(row).real, use->widest_bits)
               : page_text(sheet, "%" PRIu32 "b", use->widest_bits);
}

static cell remark_on(page *sheet, const change *own)
{
    if (!is_paired(own)) {
        return cell_text(own->is_weighty && !own->is_judged ? "unpaired"
                         : own->rows.after                  ? "new"
                                                            : "gone");
    }
    const char *before = describe_vectors(sheet, own->rows.before);
    const char *after = describe_vectors(sheet, own->rows.after);
    if (!text_equal(before, after)) {
        return cell_text(page_text(sheet, "%s -> %s", before, after));
    }
    uint32_t line = own->rows.before->line_first;
    return cell_text(own->rows.after->is_loop && line && line != own->rows.after->line_first
                         ? page_text(sheet, "was line %" PRIu32, line)
                         : NULL);
}

static const column BEFORE = {.title = "Before", .style = STYLE_SECONDS};
static const column AFTER = {.title = "After", .style = STYLE_SECONDS};
static const column VERDICT = {.title = "Verdict", .style = STYLE_LABEL};
static const column REMARK = {.title = "Remark", .style = STYLE_LABEL};
static const column *const COLUMNS[] = {&BEFORE,     &AFTER,  &VERDICT, &STUDY_FUNCTION,
                                        &STUDY_LOOP, &REMARK, NULL};

static void add_table(page *sheet, const change_list *changes, bool of_loops, size_t top)
{
    table rows = table_new(COLUMNS);
    for (size_t i = 0; i < changes->count; i++) {
        const change *own = &changes->items[i];
        const series_row *row = either(own);
        if (row->is_loop != of_loops) {
            continue;
        }
        if (study_views_has_room(&rows, top, own->is_weighty)) {
            table_add_row(&rows, (cell[]){cell_real(own->before_s), cell_real(own->after_s),
                                          cell_text(comparison_name_verdict(own->found.verdict)),
                                          page_cell(sheet, row->function),
                                          series_row_place(sheet, row), remark_on(sheet, own)});
        }
    }
    study_views_add_table(sheet, of_loops ? "Loops, in CPU seconds" : "Functions, in CPU seconds",
                          rows);
}

static const char *describe_wall(page *sheet, const change *wall)
{
    double ratio = wall->after_s / wall->before_s;
    char *text =
        text_format("%s: %.3f s -> %.3f s, %+.1f%%", comparison_name_verdict(wall->found.verdict),
                    wall->before_s, wall->after_s, 100 * (ratio - 1));
    if (wall->found.verdict == VERDICT_UNCLEAR) {
        text_append(&text, ". Noise hides a factor of less than %.2f", wall->found.least_factor);
    } else {
        text_append(&text, " (%.2fx)", ratio < 1 ? 1 / ratio : ratio);
    }
    return page_take(sheet, text);
}

/* A row that is certainly slower can settle what the wall time alone leaves open. */
static double find_regression(const series *before, const change *wall, const change_list *changes)
{
    double grown = wall->after_s / wall->before_s - 1;
    double certain = wall->found.verdict == VERDICT_SLOWER ? grown : 0;
    for (size_t i = 0; i < changes->count; i++) {
        const change *own = &changes->items[i];
        if (own->found.verdict == VERDICT_SLOWER && is_paired(own) && !either(own)->waits_in) {
            certain =
                fmax(certain, fmin(grown, (own->after_s - own->before_s) / before->runs[0].cpu_s));
        }
    }
    return 100 * certain;
}

double comparison_add(page *sheet, datum *object, const comparison_options *options)
{
    const series *before = options->before;
    const series *after = options->after;
    change_list changes = {0};
    size_t tests = find_changes(options, &changes);
    change wall = {.found = judge(series_wall_timings(before), series_wall_timings(after), tests,
                                  options->took_turns)};
    wall.before_s = median_of(series_wall_timings(before), &wall.ranges[0]);
    wall.after_s = median_of(series_wall_timings(after), &wall.ranges[1]);
    bool is_single = before->run_count == 1 && after->run_count == 1;
    if (is_single) {
        page_warn(
            sheet, "noise-unknown",
            "with single runs loopscope cannot know the noise between runs, so it assumes 12% "
            "and judges only large changes. Record both sides with --repeat 5");
    }
    datum *whole = datum_add_object(object, "wall");
    add_figures(whole, &wall);
    datum_add(whole, "before_runs", cell_integer((int64_t)before->run_count));
    datum_add(whole, "after_runs", cell_integer((int64_t)after->run_count));
    datum_add(whole, "noise_known", cell_flag(!is_single));
    datum *list = datum_add_list(object, "rows");
    for (size_t i = 0; i < changes.count; i++) {
        add_row_data(sheet, &changes.items[i], list);
    }
    sheet->csv_rows = list;
    sheet->csv_paths = COMPARISON_CSV_PATHS;
    page_add_labelled(sheet, "Wall", describe_wall(sheet, &wall));
    add_table(sheet, &changes, true, options->top);
    add_table(sheet, &changes, false, options->top);
    double regression = find_regression(before, &wall, &changes);
    ARRAY_FREE(&changes);
    return regression;
}
