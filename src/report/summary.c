#include "report/summary.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "report/facts.h"
#include "report/metrics.h"
#include "report/trust.h"

enum { HOT_LOOPS = 5, LEADING_CATEGORIES = 5 };

static const double NOTABLE_CATEGORY_SHARE = 0.005;
static const double NOTABLE_SPEEDUP = 1.05;
static const double LARGE_SPEEDUP = 1.25;
static const double NOTABLE_LINELESS_SHARE = 0.5;

static void add_finding(summary *verdict, const char *label, char *text)
{
    ARRAY_PUSH(&verdict->findings, (summary_finding){label, text_pool_take(&verdict->texts, text)});
}

static void add_action(summary *verdict, const char *code, const char *loop, char *message)
{
    ARRAY_PUSH(&verdict->actions,
               (summary_action){code, text_pool_take(&verdict->texts, message), loop});
}

static double metric(const summary *verdict, const char *key)
{
    cell value = table_find(&verdict->metrics, 0, key);
    return value.kind == CELL_REAL ? value.real : 0;
}

static void judge_ending(summary *verdict, const report *made)
{
    const profile_recorder *failed = facts_find_failure(made->whole);
    if (!failed) {
        return;
    }
    char *text = failed->place.rank == UNKNOWN ? text_copy("the program")
                                               : text_format("rank %" PRId64, failed->place.rank);
    if (failed->end.signal > 0) {
        text_append(&text, " died of signal %" PRId64 " (%s)", failed->end.signal,
                    strsignal((int)failed->end.signal));
    } else {
        text_append(&text, " exited with status %" PRId64, failed->end.exit_code);
    }
    add_finding(verdict, "Failed", text);
}

static void judge_time(summary *verdict, const report *made, const run_metrics *metrics)
{
    const group *whole = made->whole;
    char *size = facts_describe_size(whole);
    char *span = facts_describe_span(whole);
    add_finding(verdict, "Time", text_format("%s, %.2f s CPU; %s", span, whole->cpu_s, size));
    char *spent = NULL;
    for (size_t i = 0; i < metrics->categories.count && i < LEADING_CATEGORIES; i++) {
        const tally_row *row = &metrics->categories.items[i];
        if (row->self_s > NOTABLE_CATEGORY_SHARE * whole->base_s) {
            text_append(&spent, "%s%.0f%% %s", i ? ", " : "", 100 * row->self_s / whole->base_s,
                        category_name(made->inputs.categories, row->key));
        }
    }
    if (spent) {
        add_finding(verdict, "Spent", spent);
    }
    add_finding(
        verdict, "Loops",
        text_format("%.0f%% is work in loops (%.0f%% in innermost ones), %.0f%% work outside",
                    metric(verdict, "loops_pct"), metric(verdict, "innermost_loops_pct"),
                    metric(verdict, "outside_loops_pct")));
    free(span);
    free(size);
}

static void advise_on_loop(summary *verdict, const report *made, const uneven_loop *cause)
{
    const profile_loop *loop = &made->loaded->loops.items[cause->loop];
    const char *function = made->loaded->functions.items[loop->function].name;
    char *place = loop->shape->file ? text_format("%s:%" PRIu32, text_base_name(loop->shape->file),
                                                  loop->shape->line_first)
                                    : text_copy_span(function, strcspn(function + 1, "(") + 1);
    char *name = columns_name_member(made->whole, cause->slowest);
    add_action(verdict, cause->is_serial ? "serial-loop" : "imbalance", loop->id,
               cause->is_serial
                   ? text_format("Share out loop %s (%s): only %s runs it, %.2f s above the mean",
                                 loop->id, place, name, cause->excess_s)
                   : text_format("Even out loop %s (%s): %s spends %.2f s more there than the mean",
                                 loop->id, place, name, cause->excess_s));
    free(name);
    free(place);
}

static char *describe_balance(const summary *verdict, const report *made, const balance *work)
{
    if (work->verdict == BALANCE_UNEVEN) {
        char *name = columns_name_member(made->whole, work->slowest);
        char *text = text_format("the others wait for %s, which has %.0f%% more work than the mean",
                                 name, metric(verdict, "imbalance_pct"));
        free(name);
        return text;
    }
    if (work->sleeper) {
        return text_format("the others wait for rank %" PRId64
                           ", which is asleep for %.2f s, as in I/O; see --view threads",
                           work->sleeper->process->rank, work->asleep_s);
    }
    if (work->cause_count) {
        return text_copy("the totals are close, but single loops are uneven");
    }
    return work->verdict == BALANCE_EVEN
               ? text_format("even over the whole run: the busiest is %.0f%% above the mean",
                             metric(verdict, "imbalance_pct"))
               : text_copy("too few samples to tell; a longer run or a higher --rate would");
}

static void judge_balance(summary *verdict, const report *made, const balance *work)
{
    if (work->verdict == BALANCE_SINGLE) {
        return;
    }
    add_finding(verdict, "Balance", describe_balance(verdict, made, work));
    if (work->verdict == BALANCE_UNEVEN || work->speedup_no_runtime >= NOTABLE_SPEEDUP) {
        add_finding(verdict, "Gain",
                    text_format("%.2fx with perfect balance, %.2fx with no runtime overhead",
                                work->speedup_balanced, work->speedup_no_runtime));
    }
    for (size_t i = 0; i < work->cause_count; i++) {
        advise_on_loop(verdict, made, &work->causes[i]);
    }
    if (!work->cause_count && work->speedup_no_runtime >= LARGE_SPEEDUP) {
        bool is_mpi = metric(verdict, "mpi_pct") > metric(verdict, "openmp_pct");
        add_action(verdict, "runtime-overhead", NULL,
                   text_format("Even the busiest %s. That is overhead, or imbalance that changes "
                               "from step to step",
                               is_mpi ? "rank spends much time in MPI (see --view mpi)"
                                      : "thread spends much time synchronising (see --view tree)"));
    }
}

static void judge_trust(summary *verdict, const report *made, const run_metrics *metrics)
{
    const group *whole = made->whole;
    bool is_enough = trust_has_enough_samples(whole);
    char *text = text_format("%s%s: %" PRIu64 " sample%s at %.0f Hz",
                             made->loaded->is_complete ? "" : "incomplete; ",
                             is_enough ? "long enough" : "too short", whole->samples,
                             text_plural(whole->samples), whole->rate_hz);
    if (whole->samples) {
        text_append(&text, ", shares within %.1f points", trust_worst_error_pct(whole));
    }
    add_finding(verdict, "Trust", text);
    if (!is_enough) {
        add_action(verdict, "few-samples", NULL, trust_remedy(whole));
    } else if (!verdict->actions.count &&
               metrics->lineless_s > NOTABLE_LINELESS_SHARE * whole->sampled_s) {
        add_action(verdict, "no-source-lines", NULL,
                   text_format("For source lines, build %s with -g (the code stays the same), or "
                               "give its debug file with --debug-dir",
                               metrics->lineless_module->name));
    }
}

static void judge_code(summary *verdict, const report *made, const run_metrics *metrics)
{
    char *vectors = prospects_describe_vectors(&metrics->outlook, made->whole);
    char *gains = metrics->reviewed.batch->model_fault.message
                      ? text_copy("not estimated without llvm-mca; 'loopscope explain' says more")
                      : prospects_describe_gains(&metrics->outlook);
    if (vectors) {
        add_finding(verdict, "Vectors", vectors);
    }
    if (gains) {
        add_finding(verdict, "Headroom", gains);
    }
}

/* After what concerns the whole run: a faster loop is of little use while the others wait. */
static void advise_on_code(summary *verdict, const report *made, const prospects *outlook)
{
    for (size_t i = 0; i < outlook->action_count && verdict->actions.count < PROSPECT_ACTIONS &&
                       trust_has_enough_samples(made->whole);
         i++) {
        const prospect_action *action = &outlook->actions[i];
        add_action(verdict, action->item->code, chosen_loop_id(action->loop),
                   prospects_describe_action(action));
    }
}

summary summary_make(const report *made)
{
    run_metrics metrics = metrics_measure(&made->inputs, made->whole);
    summary verdict = {.metrics = metrics_table(made->loaded, made->whole, &metrics),
                       .hot_loops = table_new(SOURCE_LOOPS_VIEW.text_columns),
                       .hot_loops_data = table_new(SOURCE_LOOPS_VIEW.data_columns)};
    judge_ending(&verdict, made);
    judge_time(&verdict, made, &metrics);
    judge_balance(&verdict, made, &metrics.work);
    judge_code(&verdict, made, &metrics);
    judge_trust(&verdict, made, &metrics);
    advise_on_code(&verdict, made, &metrics.outlook);
    void *loops = SOURCE_LOOPS_VIEW.open(&made->inputs, NULL);
    SOURCE_LOOPS_VIEW.fill(loops, made->whole, HOT_LOOPS, &verdict.hot_loops);
    SOURCE_LOOPS_VIEW.fill(loops, made->whole, HOT_LOOPS, &verdict.hot_loops_data);
    SOURCE_LOOPS_VIEW.close(loops);
    verdict.measured = memory_copy(&metrics, 1, sizeof metrics);
    return verdict;
}

void summary_free(summary *verdict)
{
    if (verdict->measured) {
        metrics_free(verdict->measured);
        free(verdict->measured);
    }
    table_free(&verdict->metrics);
    table_free(&verdict->hot_loops);
    table_free(&verdict->hot_loops_data);
    ARRAY_FREE(&verdict->findings);
    ARRAY_FREE(&verdict->actions);
    text_pool_free(&verdict->texts);
}
