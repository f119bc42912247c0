#include "report/summary.h"

#include <inttypes.h>
#include <string.h>

#include "report/facts.h"
#include "report/metrics.h"
#include "report/trust.h"

enum { HOT_LOOPS = 6 };

static const double NOTABLE_CPU_IMBALANCE_PCT = 10;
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

static void judge_time(summary *verdict, const report *made)
{
    char *size = facts_describe_size(made->whole);
    char *text =
        text_format("%.2f s wall, %.2f s CPU; %s", made->whole->wall_s, made->whole->cpu_s, size);
    add_finding(verdict, "Time", text);
    add_finding(verdict, "Loops",
                text_format("%.0f%% in loops (%.0f%% innermost), %.0f%% outside, %.0f%% system or "
                            "unsampled",
                            metric(verdict, "loops_pct"), metric(verdict, "innermost_loops_pct"),
                            metric(verdict, "outside_loops_pct"),
                            metric(verdict, "unsampled_pct")));
    free(size);
}

static void judge_balance(summary *verdict, const report *made, const run_metrics *metrics)
{
    const group *whole = made->whole;
    const tally_row *uneven = &metrics->uneven_loop;
    if (whole->working_count < 2) {
        return;
    }
    char *text = NULL;
    if (metric(verdict, "cpu_imbalance_pct") > NOTABLE_CPU_IMBALANCE_PCT) {
        char *name = columns_name_member(whole, metrics->busiest);
        text = text_format("%s uses %.0f%% more CPU time than the mean", name,
                           metric(verdict, "cpu_imbalance_pct"));
        free(name);
    }
    if (uneven->key != NO_INDEX) {
        const char *id = made->loaded->loops.items[uneven->key].id;
        char *name = columns_name_member(whole, uneven->max_member);
        text_append(&text, "%sloop %s takes %.2f s on %s and %.2f s on average", text ? "; " : "",
                    id, uneven->max_s, name, uneven->mean_s);
        add_action(verdict, "imbalance", id,
                   text_format("Share out the work of loop %s evenly: %s spends %.2f s more in it "
                               "than the mean",
                               id, name, uneven->max_s - uneven->mean_s));
        free(name);
    }
    add_finding(verdict, "Balance",
                text ? text
                     : text_copy("even: no thread or loop stands out beyond sampling error"));
}

static void judge_trust(summary *verdict, const report *made, const run_metrics *metrics)
{
    const group *whole = made->whole;
    bool is_enough = trust_has_enough_samples(whole);
    add_finding(verdict, "Trust",
                text_format("%s%s: %" PRIu64 " sample%s at %.0f Hz, shares within %.1f points",
                            made->loaded->is_complete ? "" : "incomplete; ",
                            is_enough ? "long enough" : "too short", whole->samples,
                            text_plural(whole->samples), whole->rate_hz,
                            trust_worst_error_pct(whole)));
    if (!is_enough) {
        add_action(verdict, "few-samples", NULL, trust_remedy(whole));
    } else if (metrics->lineless_s > NOTABLE_LINELESS_SHARE * whole->sampled_s) {
        add_action(verdict, "no-source-lines", NULL,
                   text_format("For source lines, build %s with -g (the code stays the same), or "
                               "give its debug file with --debug-dir",
                               metrics->lineless_module->name));
    }
}

summary summary_make(const report *made)
{
    run_metrics metrics = metrics_measure(made->loaded, made->whole);
    summary verdict = {.metrics = metrics_table(made->loaded, made->whole, &metrics),
                       .hot_loops = table_new(SOURCE_LOOPS_VIEW.text_columns),
                       .hot_loops_data = table_new(SOURCE_LOOPS_VIEW.data_columns)};
    judge_ending(&verdict, made);
    judge_time(&verdict, made);
    judge_balance(&verdict, made, &metrics);
    judge_trust(&verdict, made, &metrics);
    void *loops = SOURCE_LOOPS_VIEW.open(made->loaded);
    SOURCE_LOOPS_VIEW.fill(loops, made->whole, HOT_LOOPS, &verdict.hot_loops);
    SOURCE_LOOPS_VIEW.fill(loops, made->whole, HOT_LOOPS, &verdict.hot_loops_data);
    SOURCE_LOOPS_VIEW.close(loops);
    return verdict;
}

void summary_free(summary *verdict)
{
    table_free(&verdict->metrics);
    table_free(&verdict->hot_loops);
    table_free(&verdict->hot_loops_data);
    ARRAY_FREE(&verdict->findings);
    ARRAY_FREE(&verdict->actions);
    text_pool_free(&verdict->texts);
}
