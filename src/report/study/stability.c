/* How much the runs of one configuration differ. */
#include <inttypes.h>
#include <math.h>

#include "report/study/study_views.h"

/* Of the median over the minimum. */
static const double STABLE_EXCESS = 0.04;
static const double UNSTABLE_EXCESS = 0.10;
static const double HOT_SHARE = 0.01;

static const char *const CSV_PATHS[] = {"kind",       "function",   "module",   "file",
                                        "line_first", "runs",       "median_s", "min_s",
                                        "max_s",      "spread_pct", NULL};

typedef struct {
    const series_row *row;
    timings times;
    dispersion figures;
} steadiness;

/* Returns the outliers for people, or NULL. */
static const char *add_figures(page *sheet, const steadiness *own, const run_list *numbers,
                               datum *object)
{
    datum_add(object, "runs", cell_integer((int64_t)numbers->count));
    datum_add(object, "median_s", cell_real(own->figures.median));
    datum_add(object, "min_s", cell_real(own->figures.least));
    datum_add(object, "max_s", cell_real(own->figures.most));
    datum_add(object, "spread_pct", cell_real(100 * own->figures.spread));
    datum *outliers = datum_add_list(object, "outliers");
    char *text = NULL;
    for (size_t i = 0; i < numbers->count; i++) {
        if (statistics_is_outlier(&own->times.seconds, i, own->times.period_s)) {
            datum_add(outliers, NULL, cell_integer(numbers->items[i]));
            text_append(&text, "%srun %" PRIu32 " (%.2f s)", text ? ", " : "", numbers->items[i],
                        own->times.seconds.items[i]);
        }
    }
    return page_take(sheet, text);
}

static void add_wall(page *sheet, const series *runs, const run_list *numbers)
{
    steadiness wall = {.times = series_wall_timings(runs)};
    wall.figures = statistics_describe(&wall.times.seconds);
    double excess = wall.figures.median / wall.figures.least - 1;
    const char *rating = numbers->count < 3          ? NULL
                         : excess <= STABLE_EXCESS   ? "stable"
                         : excess <= UNSTABLE_EXCESS ? "unsteady"
                                                     : "unstable";
    datum *object = datum_add_object(&sheet->data, "wall");
    const char *outliers = add_figures(sheet, &wall, numbers, object);
    datum_add(object, "rating", cell_text(rating));
    page_add_labelled(sheet, "Verdict",
                      rating ? page_text(sheet, "%s: the median is %.1f%% above the quickest run",
                                         rating, 100 * excess)
                             : "none: it takes 3 runs or more");
    page_add_labelled(sheet, "Wall",
                      page_text(sheet, "%.3f s in the median of %zu run%s, from %.3f to %.3f s",
                                wall.figures.median, numbers->count, text_plural(numbers->count),
                                wall.figures.least, wall.figures.most));
    page_add_labelled(sheet, "Outliers", outliers);
    ARRAY_FREE(&wall.times.seconds);
}

static int compare_medians(const void *left, const void *right)
{
    const steadiness *a = left;
    const steadiness *b = right;
    int order = COMPARE(b->figures.median, a->figures.median);
    return order ? order : COMPARE(b->row->is_loop, a->row->is_loop);
}

static const column MEDIAN = {.title = "Median", .style = STYLE_SECONDS};
static const column LEAST = {.title = "Min", .style = STYLE_SECONDS, .expendability = 1};
static const column MOST = {.title = "Max", .style = STYLE_SECONDS, .expendability = 1};
static const column SPREAD = {.title = "Spread %", .style = STYLE_PERCENT};
static const column OUTLIERS = {.title = "Outliers", .style = STYLE_NAME};
static const column *const COLUMNS[] = {&MEDIAN,         &LEAST,      &MOST,     &SPREAD,
                                        &STUDY_FUNCTION, &STUDY_LOOP, &OUTLIERS, NULL};

static void add_rows(page *sheet, const series *runs, const run_list *numbers, size_t top)
{
    ARRAY(steadiness) all = {0};
    for (size_t i = 0; i < runs->rows.count; i++) {
        steadiness own = {&runs->rows.items[i],
                          .times = series_row_timings(runs, &runs->rows.items[i])};
        own.figures = statistics_describe(&own.times.seconds);
        ARRAY_PUSH(&all, own);
    }
    ARRAY_SORT(&all, compare_medians);
    datum *list = datum_add_list(&sheet->data, "rows");
    table tables[] = {table_new(COLUMNS), table_new(COLUMNS)};
    for (size_t i = 0; i < all.count; i++) {
        steadiness *own = &all.items[i];
        table *rows = &tables[own->row->is_loop];
        if (own->figures.most > 0) {
            const char *outliers =
                add_figures(sheet, own, numbers, series_row_add_data(sheet, own->row, list));
            if (study_views_has_room(rows, top,
                                     own->figures.most >= HOT_SHARE * runs->runs[0].cpu_s)) {
                table_add_row(rows,
                              (cell[]){cell_real(own->figures.median),
                                       cell_real(own->figures.least), cell_real(own->figures.most),
                                       cell_real(100 * own->figures.spread),
                                       page_cell(sheet, own->row->function),
                                       series_row_place(sheet, own->row), cell_text(outliers)});
            }
        }
        ARRAY_FREE(&own->times.seconds);
    }
    study_views_add_table(sheet, "Loops, in CPU seconds", tables[1]);
    study_views_add_table(sheet, "Functions, in CPU seconds", tables[0]);
    sheet->csv_rows = list;
    sheet->csv_paths = CSV_PATHS;
    ARRAY_FREE(&all);
}

static const column NAME = {.title = "Variant", .style = STYLE_NAME};
static const column RUNS = {.title = "Runs", .style = STYLE_COUNT};
static const column *const VARIANT_COLUMNS[] = {&MEDIAN, &LEAST, &MOST, &SPREAD,
                                                &RUNS,   &NAME,  NULL};

static void add_variants(page *sheet, const study *saved)
{
    datum *list = datum_add_list(&sheet->data, "variants");
    table rows = table_new(VARIANT_COLUMNS);
    for (uint32_t i = 0; i < saved->configurations.count; i++) {
        run_list numbers = study_good_runs(saved, i, RUNS_ALL);
        steadiness own = {0};
        for (size_t j = 0; j < numbers.count; j++) {
            ARRAY_PUSH(&own.times.seconds, saved->runs.items[numbers.items[j]].wall_s);
        }
        own.figures = statistics_describe(&own.times.seconds);
        datum *object = datum_add_object(list, NULL);
        cell name = cell_text(saved->configurations.items[i].name);
        datum_add(object, "name", name);
        add_figures(sheet, &own, &numbers, object);
        if (saved->configurations.count > 1) {
            table_add_row(&rows,
                          (cell[]){cell_real(own.figures.median), cell_real(own.figures.least),
                                   cell_real(own.figures.most), cell_real(100 * own.figures.spread),
                                   cell_integer((int64_t)numbers.count), name});
        }
        ARRAY_FREE(&own.times.seconds);
        ARRAY_FREE(&numbers);
    }
    study_views_add_table(sheet, "Wall seconds of all variants; --variant NAME shows another",
                          rows);
}

static bool fill(page *sheet, const study *saved, const study_view_options *options, error *err)
{
    run_list numbers = {0};
    series *runs = study_views_find_runs(saved, options->configuration, &numbers, err)
                       ? series_of_study(saved, &numbers, &options->reading, sheet, err)
                       : NULL;
    if (runs) {
        const char *name = saved->configurations.items[options->configuration].name;
        datum_add(&sheet->data, "variant", cell_text(name));
        page_add_labelled(sheet, "Variant", saved->configurations.count > 1 ? name : NULL);
        add_wall(sheet, runs, &numbers);
        add_rows(sheet, runs, &numbers, options->top);
        add_variants(sheet, saved);
    }
    bool is_read = runs;
    series_free(runs);
    ARRAY_FREE(&numbers);
    return is_read;
}

const study_view STABILITY_VIEW = {"stability", "Stability", fill};
