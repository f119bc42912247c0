#include "report/metrics.h"

#include "analysis/sampling_error.h"
#include "base/clock.h"
#include "report/facts.h"
#include "report/tally_view.h"
#include "report/trust.h"

/* An excess below this part of the wall time is not worth a user's attention. */
static const double NOTABLE_EXCESS = 0.02;

static tally_rows tally_self(const profile *loaded, tally_keys keys, const group *whole)
{
    keys.wants_totals = false;
    tally *sums = tally_new(loaded, keys);
    tally_rows rows = tally_group(sums, whole);
    tally_free(sums);
    return rows;
}

static void measure_loops(const profile *loaded, const group *whole, run_metrics *metrics)
{
    tally_rows rows = tally_self(loaded, tally_keys_of_loops(loaded), whole);
    double largest_excess_s = NOTABLE_EXCESS * whole->wall_s;
    for (size_t i = 0; i < rows.count; i++) {
        const tally_row *row = &rows.items[i];
        metrics->loops_s += row->self_s;
        metrics->innermost_s += loaded->loops.items[row->key].shape->has_children ? 0 : row->self_s;
        double excess_s = row->max_s - row->mean_s;
        double chance =
            sampling_error_of_maximum(row->mean_s * whole->rate_hz, (double)whole->working_count);
        if (excess_s > largest_excess_s && excess_s * whole->rate_hz > chance) {
            largest_excess_s = excess_s;
            metrics->uneven_loop = *row;
        }
    }
    ARRAY_FREE(&rows);
}

static void measure_functions(const profile *loaded, const group *whole, run_metrics *metrics)
{
    tally_rows rows = tally_self(loaded, tally_keys_of_functions(loaded), whole);
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.items[i].key >= loaded->functions.count) {
            continue;
        }
        const profile_function *function = &loaded->functions.items[rows.items[i].key];
        metrics->unknown_s += function->is_known ? 0 : rows.items[i].self_s;
        if (function->is_known && !function->position.file) {
            metrics->lineless_s += rows.items[i].self_s;
            if (!metrics->lineless_module) {
                metrics->lineless_module = &loaded->modules.items[function->module];
            }
        }
    }
    ARRAY_FREE(&rows);
}

run_metrics metrics_measure(const profile *loaded, const group *whole)
{
    run_metrics metrics = {.uneven_loop.key = NO_INDEX};
    measure_loops(loaded, whole, &metrics);
    measure_functions(loaded, whole, &metrics);
    for (size_t i = 0; i < whole->member_count; i++) {
        const grouped_thread *member = &whole->members[i];
        if (member->is_working) {
            metrics.mean_cpu_s +=
                clock_seconds(member->thread->cpu_ns) / (double)whole->working_count;
            if (!metrics.busiest || member->thread->cpu_ns > metrics.busiest->thread->cpu_ns) {
                metrics.busiest = member;
            }
        }
    }
    return metrics;
}

static const run_metrics *metrics_of(const row_source *row)
{
    return row->detail;
}

static cell nodes(const row_source *row)
{
    return cell_integer((int64_t)facts_count_nodes(row->threads));
}

static cell ranks(const row_source *row)
{
    return cell_integer((int64_t)facts_count_ranks(row->threads));
}

static cell mean_active_threads(const row_source *row)
{
    return cell_real(row->threads->cpu_s / row->threads->wall_s);
}

static cell loops_pct(const row_source *row)
{
    return columns_percent(row, metrics_of(row)->loops_s);
}

static cell innermost_loops_pct(const row_source *row)
{
    return columns_percent(row, metrics_of(row)->innermost_s);
}

static cell outside_loops_pct(const row_source *row)
{
    double outside_s = row->threads->sampled_s - metrics_of(row)->loops_s;
    return columns_percent(row, outside_s > 0 ? outside_s : 0);
}

static cell unsampled_pct(const row_source *row)
{
    return columns_percent(row, row->threads->base_s - row->threads->sampled_s);
}

static cell unknown_pct(const row_source *row)
{
    return columns_percent(row, metrics_of(row)->unknown_s);
}

static cell cpu_imbalance_pct(const row_source *row)
{
    const run_metrics *metrics = metrics_of(row);
    return cell_real(100 *
                     (clock_seconds(metrics->busiest->thread->cpu_ns) / metrics->mean_cpu_s - 1));
}

static cell worst_error_pct(const row_source *row)
{
    return cell_real(trust_worst_error_pct(row->threads));
}

static cell enough_samples(const row_source *row)
{
    return cell_flag(trust_has_enough_samples(row->threads));
}

static const column *const COLUMNS[] = {&COLUMN_WALL_S,
                                        &COLUMN_CPU_S,
                                        KEY("nodes", nodes),
                                        KEY("ranks", ranks),
                                        &COLUMN_WORKING_THREADS,
                                        KEY("mean_active_threads", mean_active_threads),
                                        KEY("loops_pct", loops_pct),
                                        KEY("innermost_loops_pct", innermost_loops_pct),
                                        KEY("outside_loops_pct", outside_loops_pct),
                                        KEY("unsampled_pct", unsampled_pct),
                                        KEY("unknown_pct", unknown_pct),
                                        KEY("cpu_imbalance_pct", cpu_imbalance_pct),
                                        KEY("worst_error_pct", worst_error_pct),
                                        KEY("enough_samples", enough_samples),
                                        NULL};

table metrics_table(const profile *loaded, const group *whole, const run_metrics *metrics)
{
    table row = table_new(COLUMNS);
    table_add_row(&row, &(row_source){.loaded = loaded, .threads = whole, .detail = metrics});
    return row;
}
