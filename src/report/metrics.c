#include "report/metrics.h"

#include "report/facts.h"
#include "report/tally_view.h"
#include "report/trust.h"

static void measure_loops(const view_inputs *inputs, const group *whole, run_metrics *metrics)
{
    const profile *loaded = inputs->loaded;
    tally_keys keys = tally_keys_of_loops(loaded);
    tally_keys_drop_runtime(inputs, &keys);
    tally_rows rows = tally_once(loaded, keys, whole);
    for (size_t i = 0; i < rows.count; i++) {
        const tally_row *row = &rows.items[i];
        metrics->loops_s += row->self_s;
        metrics->innermost_s += loaded->loops.items[row->key].shape->has_children ? 0 : row->self_s;
    }
    ARRAY_FREE(&rows);
}

static void measure_functions(const view_inputs *inputs, const group *whole, run_metrics *metrics)
{
    const profile *loaded = inputs->loaded;
    tally_keys keys = tally_keys_of_functions(loaded);
    keys.unsampled = NO_INDEX;
    tally_keys_drop_runtime(inputs, &keys);
    tally_rows rows = tally_once(loaded, keys, whole);
    for (size_t i = 0; i < rows.count; i++) {
        const profile_function *function = &loaded->functions.items[rows.items[i].key];
        metrics->unknown_s += function->is_known ? 0 : rows.items[i].self_s;
        const profile_module *module = &loaded->modules.items[function->module];
        if (function->is_known && !function->position.file &&
            !category_is_system_library(module->name)) {
            metrics->lineless_s += rows.items[i].self_s;
            if (!metrics->lineless_module) {
                metrics->lineless_module = module;
            }
        }
    }
    ARRAY_FREE(&rows);
}

run_metrics metrics_measure(const view_inputs *inputs, const group *whole)
{
    run_metrics metrics = {.categories =
                               tally_once(inputs->loaded, tally_keys_of_categories(inputs), whole),
                           .work = balance_measure(inputs, whole)};
    for (size_t i = 0; i < metrics.categories.count; i++) {
        const tally_row *row = &metrics.categories.items[i];
        metrics.runtime_s += category_is_runtime(row->key) ? row->self_s : 0;
    }
    measure_loops(inputs, whole, &metrics);
    measure_functions(inputs, whole, &metrics);
    selection_of_run(inputs, whole, &(selection_options){.most_modelled = PROSPECT_LOOPS},
                     &metrics.reviewed, NULL);
    metrics.outlook = prospects_weigh(&metrics.reviewed);
    return metrics;
}

void metrics_free(run_metrics *metrics)
{
    ARRAY_FREE(&metrics->categories);
    selection_free(&metrics->reviewed);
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
    double outside_s =
        row->threads->sampled_s - metrics_of(row)->loops_s - metrics_of(row)->runtime_s;
    return columns_percent(row, outside_s > 0 ? outside_s : 0);
}

static cell runtime_pct(const row_source *row)
{
    return columns_percent(row, metrics_of(row)->runtime_s);
}

static cell unsampled_pct(const row_source *row)
{
    return columns_percent(row, row->threads->base_s - row->threads->sampled_s);
}

static cell unknown_pct(const row_source *row)
{
    return columns_percent(row, metrics_of(row)->unknown_s);
}

static cell category_pct(const row_source *row, uint32_t category)
{
    const tally_rows *categories = &metrics_of(row)->categories;
    for (size_t i = 0; i < categories->count; i++) {
        if (categories->items[i].key == category) {
            return columns_percent(row, categories->items[i].self_s);
        }
    }
    return columns_percent(row, 0);
}

static cell mpi_pct(const row_source *row)
{
    return category_pct(row, CATEGORY_MPI);
}

static cell openmp_pct(const row_source *row)
{
    return category_pct(row, CATEGORY_OPENMP);
}

static const balance *work_of(const row_source *row)
{
    return &metrics_of(row)->work;
}

static cell balance_name(const row_source *row)
{
    static const char *const names[] = {[BALANCE_SINGLE] = NULL,
                                        [BALANCE_UNCLEAR] = "unclear",
                                        [BALANCE_EVEN] = "even",
                                        [BALANCE_UNEVEN] = "uneven"};
    return cell_text(names[work_of(row)->verdict]);
}

static cell imbalance_pct(const row_source *row)
{
    const balance *work = work_of(row);
    return work->verdict == BALANCE_SINGLE ? UNKNOWN_CELL : cell_real(100 * work->imbalance);
}

static cell slowest_rank(const row_source *row)
{
    return cell_integer(
        work_of(row)->verdict == BALANCE_UNEVEN ? work_of(row)->slowest->process->rank : UNKNOWN);
}

static cell slowest_tid(const row_source *row)
{
    return cell_integer(work_of(row)->verdict == BALANCE_UNEVEN ? work_of(row)->slowest->thread->tid
                                                                : UNKNOWN);
}

static cell speedup_balanced(const row_source *row)
{
    return cell_real(work_of(row)->speedup_balanced);
}

static cell speedup_no_runtime(const row_source *row)
{
    return cell_real(work_of(row)->speedup_no_runtime);
}

static cell worst_error_pct(const row_source *row)
{
    return row->threads->samples ? cell_real(trust_worst_error_pct(row->threads)) : UNKNOWN_CELL;
}

static cell enough_samples(const row_source *row)
{
    return cell_flag(trust_has_enough_samples(row->threads));
}

static const prospects *outlook_of(const row_source *row)
{
    return &metrics_of(row)->outlook;
}

static cell vectorised_pct(const row_source *row)
{
    return columns_percent(row, outlook_of(row)->vectorised_s);
}

static cell array_access_efficiency_pct(const row_source *row)
{
    return cell_real(100 * outlook_of(row)->contiguous_share);
}

static cell modelled_pct(const row_source *row)
{
    return columns_percent(row, outlook_of(row)->modelled_s);
}

static cell speedup_of(run_gain gain)
{
    return gain.speedup > 0 ? cell_real(gain.speedup) : UNKNOWN_CELL;
}

static cell loops_of(run_gain gain)
{
    return gain.speedup > 0 ? cell_integer((int64_t)gain.loops_for_80) : UNKNOWN_CELL;
}

static cell speedup_vectorised(const row_source *row)
{
    return speedup_of(outlook_of(row)->vectorised);
}

static cell loops_vectorised(const row_source *row)
{
    return loops_of(outlook_of(row)->vectorised);
}

static cell speedup_no_scalar_integer(const row_source *row)
{
    return speedup_of(outlook_of(row)->without_integers);
}

static cell loops_no_scalar_integer(const row_source *row)
{
    return loops_of(outlook_of(row)->without_integers);
}

static const column *const COLUMNS[] = {
    &COLUMN_WALL_S,
    &COLUMN_CPU_S,
    KEY("nodes", nodes),
    KEY("ranks", ranks),
    &COLUMN_WORKING_THREADS,
    KEY("mean_active_threads", mean_active_threads),
    KEY("loops_pct", loops_pct),
    KEY("innermost_loops_pct", innermost_loops_pct),
    KEY("outside_loops_pct", outside_loops_pct),
    KEY("runtime_pct", runtime_pct),
    KEY("unsampled_pct", unsampled_pct),
    KEY("unknown_pct", unknown_pct),
    KEY("mpi_pct", mpi_pct),
    KEY("openmp_pct", openmp_pct),
    KEY("balance", balance_name),
    KEY("imbalance_pct", imbalance_pct),
    KEY("slowest_rank", slowest_rank),
    KEY("slowest_tid", slowest_tid),
    KEY("speedup_balanced", speedup_balanced),
    KEY("speedup_no_runtime", speedup_no_runtime),
    KEY("worst_error_pct", worst_error_pct),
    KEY("enough_samples", enough_samples),
    KEY("vectorised_pct", vectorised_pct),
    KEY("array_access_efficiency_pct", array_access_efficiency_pct),
    KEY("modelled_pct", modelled_pct),
    KEY("speedup_vectorised", speedup_vectorised),
    KEY("speedup_vectorised_loops_80", loops_vectorised),
    KEY("speedup_no_scalar_integer", speedup_no_scalar_integer),
    KEY("speedup_no_scalar_integer_loops_80", loops_no_scalar_integer),
    NULL};

table metrics_table(const profile *loaded, const group *whole, const run_metrics *metrics)
{
    table row = table_new(COLUMNS);
    columns_add_row(&row, (row_source){.loaded = loaded, .threads = whole, .detail = metrics});
    return row;
}
