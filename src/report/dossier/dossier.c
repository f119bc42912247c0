#include "report/dossier/dossier.h"

#include "base/memory.h"
#include "report/dossier/charts.h"
#include "report/explain/explanation.h"
#include "report/machine_page.h"
#include "report/metrics.h"
#include "report/roofline/roofline_chart.h"

enum { LEAST_ROWS = 3, MOST_ROWS = 5000 };

/* Of the run's time. The first loop, and those that an action names, get a page in any case. */
static const double LEAST_PAGE_SHARE = 0.002;

/* How many rows all groups of a level may have together. These keep the page of a thousand ranks
 * of eight threads small enough to mail. */
static const struct {
    const char *name;
    const view *shown;
    size_t rows[LEVEL_COUNT];
    bool is_essential; /* it has every level, even beyond those numbers */
    bool is_data;
} PLANS[] = {
    {"loops", &LOOPS_VIEW, {2000, 4000, 16384, 32768}, .is_essential = true},
    {"functions", &FUNCTIONS_VIEW, {2000, 4000, 16384, 32768}, .is_essential = true},
    {"lines", &LINES_VIEW, {1000, 1000, 1000, 1000}, .is_essential = false},
    {"categories", &CATEGORIES_VIEW, {1000, 1000, 4096, 1000}, .is_essential = false},
    {"mpi", &MPI_VIEW, {1000, 1000, 4096, 1000}, .is_essential = false},
    {"threads", &THREADS_VIEW, {MOST_ROWS}, .is_essential = false},
    {"flame", &TREE_VIEW, {4000, 0, 6000, 0}, .is_data = true},
};

/* A flame graph of fewer frames would hide more than it shows. */
enum { LEAST_FLAME_ROWS = 180 };

static void add_groups(dossier *file, const report *made)
{
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        grouping *all = &file->groupings[level];
        *all = grouping_make(made->loaded, (group_level)level, made->options.ranks);
        for (size_t i = 0; i < all->groups.count; i++) {
            if (all->groups.items[i].samples || all->groups.count == 1) {
                ARRAY_PUSH(&file->groups[level], &all->groups.items[i]);
            }
        }
        file->idle_groups[level] = all->groups.count - file->groups[level].count;
    }
}

static size_t rows_a_group(size_t plan, size_t level, size_t groups)
{
    size_t rows = groups ? PLANS[plan].rows[level] / groups : 0;
    if (rows < (PLANS[plan].is_data ? LEAST_FLAME_ROWS : LEAST_ROWS)) {
        return PLANS[plan].is_essential ? LEAST_ROWS : 0;
    }
    return rows < PLANS[plan].rows[LEVEL_CLUSTER] ? rows : PLANS[plan].rows[LEVEL_CLUSTER];
}

static void add_view(dossier *file, const report *made, size_t plan)
{
    report_options options = made->options;
    options.shown = PLANS[plan].shown;
    options.level = LEVEL_CLUSTER;
    options.callers_of = options.sort_by = NULL;
    options.hides_plumbing = true;
    profile *loaded = made->warned;
    size_t general = loaded->warnings.count;
    dossier_view added = {PLANS[plan].name, .source = report_new(loaded, &options, NULL)};
    for (size_t i = general; i < loaded->warnings.count; i++) {
        ARRAY_PUSH(&added.warnings, loaded->warnings.items[i]);
    }
    loaded->warnings.count = general;
    for (size_t level = 0; added.source && level < LEVEL_COUNT; level++) {
        size_t limit = rows_a_group(plan, level, file->groups[level].count);
        for (size_t i = 0; limit && i < file->groups[level].count; i++) {
            const group *threads = file->groups[level].items[i];
            table rows = PLANS[plan].is_data ? report_leading_data(added.source, threads, limit)
                                             : report_text_table(added.source, threads, limit);
            ARRAY_PUSH(&added.levels[level], rows);
        }
    }
    ARRAY_PUSH(&file->views, added);
}

static bool is_named(const summary *verdict, const char *id)
{
    for (size_t i = 0; i < verdict->actions.count; i++) {
        if (text_equal(verdict->actions.items[i].loop, id)) {
            return true;
        }
    }
    return false;
}

static void add_loops(dossier *file, const report *made, const summary *verdict, loop_keys *keys)
{
    const selection *chosen = &verdict->measured->reviewed;
    for (size_t i = 0; i < chosen->loops.count; i++) {
        const chosen_loop *loop = &chosen->loops.items[i];
        bool is_hot =
            !chosen_loop_is_waiting(loop) && file->loops.count < PROSPECT_LOOPS &&
            (!file->loops.count || loop->sums.self_s >= LEAST_PAGE_SHARE * made->whole->base_s);
        if (is_hot || is_named(verdict, chosen_loop_id(loop))) {
            ARRAY_PUSH(&file->loops,
                       (dossier_loop){chosen_loop_id(loop), explanation_of_loop(chosen, loop)});
            ARRAY_PUSH(keys, loop->sums.key);
        }
    }
}

/* Of the loops that have a page, whose keys are in the selection's order. */
static void add_roofline(dossier *file, const selection *chosen, const loop_keys *keys)
{
    datum *list = roofline_chart_start(file->charts, chosen);
    for (size_t i = 0, next = 0; i < chosen->loops.count && next < keys->count; i++) {
        if (chosen->loops.items[i].sums.key == keys->items[next]) {
            roofline_chart_add(file->charts, chosen, &chosen->loops.items[i], list);
            next++;
        }
    }
}

dossier dossier_make(const report *made, const summary *verdict)
{
    dossier file = {.machine = machine_page(made)};
    add_groups(&file, made);
    for (size_t i = 0; i < COUNT_OF(PLANS); i++) {
        progress_show(&made->warned->meter, "making tables", i, COUNT_OF(PLANS));
        add_view(&file, made, i);
    }
    loop_keys keys = {0};
    add_loops(&file, made, verdict, &keys);
    file.charts = charts_make(made, &keys);
    add_roofline(&file, &verdict->measured->reviewed, &keys);
    ARRAY_FREE(&keys);
    progress_clear(&made->warned->meter);
    return file;
}

void dossier_free(dossier *file)
{
    for (size_t i = 0; i < file->views.count; i++) {
        dossier_view *shown = &file->views.items[i];
        for (size_t level = 0; level < LEVEL_COUNT; level++) {
            for (size_t j = 0; j < shown->levels[level].count; j++) {
                table_free(&shown->levels[level].items[j]);
            }
            ARRAY_FREE(&shown->levels[level]);
        }
        ARRAY_FREE(&shown->warnings);
        report_free(shown->source);
    }
    for (size_t i = 0; i < file->loops.count; i++) {
        page_free(file->loops.items[i].sheet);
    }
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        ARRAY_FREE(&file->groups[level]);
        grouping_free(&file->groupings[level]);
    }
    ARRAY_FREE(&file->views);
    ARRAY_FREE(&file->loops);
    page_free(file->machine);
    page_free(file->charts);
}
