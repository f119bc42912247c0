/* The result of a search over compilers and flags. */
#include <math.h>

#include "report/study/comparison.h"
#include "report/study/study_views.h"

static const char *const CSV_PATHS[] = {"compiler",      "flags",  "status",  "median_s",
                                        "median_wall_s", "metric", "speedup", "runs",
                                        "name",          "note",   NULL};

static timings costs_of(const study *saved, uint32_t configuration, run_choice choice)
{
    run_list numbers = study_good_runs(saved, configuration, choice);
    timings costs = {.is_exact = saved->has_metric};
    for (size_t i = 0; i < numbers.count; i++) {
        ARRAY_PUSH(&costs.seconds, study_cost(saved, &saved->runs.items[numbers.items[i]]));
    }
    ARRAY_FREE(&numbers);
    return costs;
}

typedef struct {
    uint32_t configuration;
    size_t runs;
    double cost; /* these two are NAN for one that failed */
    double wall_s;
    dispersion costs;
} standing;

static standing standing_of(const study *saved, uint32_t configuration)
{
    run_list numbers = study_good_runs(saved, configuration, RUNS_ALL);
    timings costs = costs_of(saved, configuration, RUNS_ALL);
    value_list walls = {0};
    for (size_t i = 0; i < numbers.count; i++) {
        ARRAY_PUSH(&walls, saved->runs.items[numbers.items[i]].wall_s);
    }
    bool is_ok = saved->configurations.items[configuration].status == OUTCOME_OK;
    standing own = {
        configuration, numbers.count, is_ok ? statistics_describe(&costs.seconds).median : NAN,
        is_ok ? statistics_describe(&walls).median : NAN, statistics_describe(&costs.seconds)};
    ARRAY_FREE(&walls);
    ARRAY_FREE(&costs.seconds);
    ARRAY_FREE(&numbers);
    return own;
}

static int compare_standings(const void *left, const void *right)
{
    const standing *a = left;
    const standing *b = right;
    int order = COMPARE(isnan(a->cost) ? INFINITY : a->cost, isnan(b->cost) ? INFINITY : b->cost);
    return order ? order : COMPARE(a->configuration, b->configuration);
}

static const column MEDIAN = {.title = "Median s", .style = STYLE_SECONDS};
static const column METRIC = {.title = "Metric", .style = STYLE_SECONDS};
static const column SPEEDUP = {.title = "Speed-up", .style = STYLE_SECONDS};
static const column RUNS = {.title = "Runs", .style = STYLE_COUNT};
static const column BUILD = {.title = "Build", .style = STYLE_NAME};
static const column *const COLUMNS[] = {&MEDIAN, &METRIC, &SPEEDUP, &RUNS, &BUILD, NULL};

static cell metric_of(const study *saved, const standing *own)
{
    return saved->has_metric ? cell_real(saved->higher_is_better ? 1 / own->cost : own->cost)
                             : UNKNOWN_CELL;
}

static void add_variant_data(const study *saved, const standing *own, double baseline, datum *list)
{
    const study_configuration *entry = &saved->configurations.items[own->configuration];
    /* One that is built, but not yet run, has no figures to stand by. */
    outcome status = entry->status == OUTCOME_OK && !own->runs ? OUTCOME_SKIPPED : entry->status;
    datum *object = datum_add_object(list, NULL);
    datum_add(object, "name", cell_text(entry->name));
    datum_add(object, "compiler", cell_text(entry->compiler));
    datum_add(object, "flags", cell_text(entry->flags));
    datum_add(object, "status", cell_text(OUTCOME_NAMES[status]));
    datum_add(object, "note", cell_text(entry->note));
    datum_add(object, "median_s", cell_real(saved->higher_is_better ? own->wall_s : own->cost));
    datum_add(object, "median_wall_s", cell_real(own->wall_s));
    datum_add(object, "metric", metric_of(saved, own));
    datum_add(object, "speedup", cell_real(baseline / own->cost));
    datum_add(object, "runs", cell_integer((int64_t)own->runs));
    datum_add(object, "speedup_min",
              isnan(own->cost) ? UNKNOWN_CELL : cell_real(baseline / own->costs.most));
    datum_add(object, "speedup_max",
              isnan(own->cost) ? UNKNOWN_CELL : cell_real(baseline / own->costs.least));
}

/* Skipped ones are only counted, unless all rows are asked for. */
static void note_failures(page *sheet, const study *saved, size_t top)
{
    static const char *const LABELS[OUTCOME_COUNT] = {NULL, "No build", "Failed", "Wrong",
                                                      "Skipped"};
    size_t skipped = 0;
    bool is_first = true;
    for (size_t i = 0; i < saved->configurations.count; i++) {
        const study_configuration *entry = &saved->configurations.items[i];
        skipped += entry->status == OUTCOME_SKIPPED;
        if (entry->status != OUTCOME_OK && is_first) {
            page_add_gap(sheet);
            is_first = false;
        }
        if (entry->status != OUTCOME_OK && (entry->status != OUTCOME_SKIPPED || top == SIZE_MAX)) {
            page_add_labelled(
                sheet, LABELS[entry->status],
                page_text(sheet, "%s: %s", entry->name, entry->note ? entry->note : ""));
        }
    }
    if (skipped && top != SIZE_MAX) {
        page_add_labelled(
            sheet, "Skipped",
            page_text(sheet,
                      "%zu with the same code as another, or for lack of time; --top 0 "
                      "lists them",
                      skipped));
    }
}

static void add_variants(page *sheet, const study *saved, size_t top)
{
    datum *list = datum_add_list(&sheet->data, "variants");
    ARRAY(standing) all = {0};
    double baseline = standing_of(saved, 0).cost;
    for (uint32_t i = 0; i < saved->configurations.count; i++) {
        ARRAY_PUSH(&all, standing_of(saved, i));
        add_variant_data(saved, ARRAY_LAST(&all), baseline, list);
    }
    ARRAY_SORT(&all, compare_standings);
    table rows = table_new(COLUMNS);
    for (size_t i = 0; i < all.count && !isnan(all.items[i].cost); i++) {
        const standing *own = &all.items[i];
        if (own->configuration == 0 || study_views_has_room(&rows, top, true)) {
            table_add_row(
                &rows, (cell[]){cell_real(own->wall_s), metric_of(saved, own),
                                cell_real(baseline / own->cost), cell_integer((int64_t)own->runs),
                                cell_text(saved->configurations.items[own->configuration].name)});
        }
    }
    study_views_add_table(sheet, NULL, rows);
    note_failures(sheet, saved, top);
    sheet->csv_rows = list;
    sheet->csv_paths = CSV_PATHS;
    ARRAY_FREE(&all);
}

/* The runs that a verdict may rest on: fresh ones if the budget allowed any. */
static run_choice choose_evidence(const study *saved)
{
    run_list confirming = study_good_runs(saved, 0, RUNS_CONFIRMING);
    run_list winner = study_good_runs(saved, saved->best, RUNS_CONFIRMING);
    run_choice choice = confirming.count && winner.count ? RUNS_CONFIRMING : RUNS_ALL;
    ARRAY_FREE(&confirming);
    ARRAY_FREE(&winner);
    return choice;
}

static bool add_best(page *sheet, const study *saved, run_choice evidence, error *err)
{
    const study_configuration *best = &saved->configurations.items[saved->best];
    timings before = costs_of(saved, 0, evidence);
    timings after = costs_of(saved, saved->best, evidence);
    size_t runs = after.seconds.count;
    bool has_runs = before.seconds.count && runs;
    double speedup =
        statistics_describe(&before.seconds).median / statistics_describe(&after.seconds).median;
    /* Unconfirmed, it was picked from all the builds by these very runs. */
    size_t tests = evidence == RUNS_CONFIRMING ? 1 : saved->configurations.count;
    change_verdict verdict =
        has_runs && saved->best
            ? statistics_judge(&before, &after, tests, evidence == RUNS_CONFIRMING).verdict
            : VERDICT_UNCLEAR;
    ARRAY_FREE(&before.seconds);
    ARRAY_FREE(&after.seconds);
    datum *object = datum_add_object(&sheet->data, "best");
    datum_add(object, "name", cell_text(best->name));
    datum_add(object, "compiler", cell_text(best->compiler));
    datum_add(object, "flags", cell_text(best->flags));
    datum_add(object, "speedup", cell_real(speedup));
    datum_add(object, "verdict", cell_text(comparison_name_verdict(verdict)));
    datum_add(object, "confirming_runs",
              cell_integer(evidence == RUNS_CONFIRMING ? (int64_t)runs : 0));
    page_add_labelled(sheet, "Best", best->name);
    page_add_labelled(sheet, "Verdict",
                      saved->best == 0
                          ? "nothing beat the baseline"
                          : page_text(sheet, "%s: %.2fx the speed of %s, in %zu %s run%s",
                                      comparison_name_verdict(verdict), speedup,
                                      saved->configurations.items[0].name, runs,
                                      evidence == RUNS_CONFIRMING ? "fresh" : "unconfirmed",
                                      text_plural(runs)));
    page_add_labelled(sheet, "Results",
                      saved->is_checked ? "checked against the baseline's in every run"
                                        : "not checked; give --check to be safe");
    return has_runs || error_set(err, "%s is damaged: its winner has no runs", saved->directory);
}

static bool add_comparison(page *sheet, const study *saved, run_choice evidence,
                           const study_view_options *options, error *err)
{
    series *sides[2] = {NULL, NULL};
    for (size_t i = 0; i < 2 && (i == 0 || sides[0]); i++) {
        run_list numbers = study_good_runs(saved, i ? saved->best : 0, evidence);
        sides[i] = series_of_study(saved, &numbers, &options->reading, sheet, err);
        ARRAY_FREE(&numbers);
    }
    bool is_read = sides[1];
    if (is_read) {
        const datum *rows = sheet->csv_rows;
        page_add_gap(sheet);
        page_add_heading(sheet, "From the baseline to the best");
        comparison_add(
            sheet, datum_add_object(&sheet->data, "comparison"),
            &(comparison_options){sides[0], sides[1], evidence == RUNS_CONFIRMING, options->top});
        sheet->csv_rows = rows;
        sheet->csv_paths = CSV_PATHS;
    }
    series_free(sides[0]);
    series_free(sides[1]);
    return is_read;
}

/* Some flags make no difference, but hardly all of a search's. */
static void warn_of_idle_flags(page *sheet, const study *saved)
{
    const study_configuration *baseline = &saved->configurations.items[0];
    size_t twins = 0;
    for (size_t i = 1; i < saved->configurations.count; i++) {
        const study_configuration *entry = &saved->configurations.items[i];
        if (entry->code && text_equal(entry->compiler, baseline->compiler)) {
            if (entry->variant || !text_equal(entry->code, baseline->code)) {
                return;
            }
            twins++;
        }
    }
    if (twins) {
        page_warn(sheet, "same-code",
                  page_text(sheet,
                            "every build with %s has the same code. Check that the build command "
                            "compiles afresh with the flags that it is given; a Makefile that sets "
                            "its own needs make -B CC=\"$CC\" CFLAGS=\"$CFLAGS\"",
                            baseline->compiler));
    }
}

static bool fill(page *sheet, const study *saved, const study_view_options *options, error *err)
{
    if (saved->kind != STUDY_TUNE) {
        return error_set(err, "%s is no tuning study; make one with 'loopscope tune'",
                         saved->directory);
    }
    datum_add(&sheet->data, "checked", cell_flag(saved->is_checked));
    warn_of_idle_flags(sheet, saved);
    run_choice evidence = choose_evidence(saved);
    if (saved->best == NO_INDEX) {
        datum_add(&sheet->data, "best", UNKNOWN_CELL);
        page_add_labelled(sheet, "Best",
                          saved->is_finished ? "none, since the baseline failed" : "none yet");
    } else if (!add_best(sheet, saved, evidence, err)) {
        return false;
    }
    add_variants(sheet, saved, options->top);
    if (saved->best == NO_INDEX || saved->best == 0) {
        datum_add(&sheet->data, "comparison", UNKNOWN_CELL);
        return true;
    }
    return add_comparison(sheet, saved, evidence, options, err);
}

const study_view TUNE_VIEW = {"tune", "Tuning", fill};
