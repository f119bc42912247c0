/* Chooses the loops of a run, and gives their functions the samples of each instruction. */
#include "base/clock.h"
#include "base/memory.h"
#include "report/explain/name_match.h"
#include "report/explain/run_counts.h"
#include "report/explain/run_evidence.h"
#include "report/explain/selection.h"
#include "report/tally_view.h"

typedef struct {
    const view_inputs *inputs;
    const selection_options *options;
    selection *chosen;
    /* By loop of the profile. */
    double *work_s;
    double *users_s;
} chooser;

static size_t count_of(const text_list *list)
{
    return list ? list->count : 0;
}

static bool is_users(uint32_t category)
{
    return category <= CATEGORY_LIBRARY || category >= BUILT_IN_CATEGORIES;
}

static bool is_work(uint32_t category)
{
    return !category_is_runtime(category);
}

/* By loop: its self time in the categories that pass the test. */
static double *time_in(const view_inputs *inputs, const group *whole, bool (*test)(uint32_t))
{
    tally_keys keys = tally_keys_of_loops(inputs->loaded);
    keys.wants_totals = keys.wants_counts = false;
    for (size_t i = 0; i < inputs->loaded->frames.count; i++) {
        keys.of_frame[i] = test(inputs->classes[i].category) ? keys.of_frame[i] : NO_INDEX;
    }
    tally_rows rows = tally_once(inputs->loaded, keys, whole);
    double *seconds = memory_new(inputs->loaded->loops.count, sizeof *seconds);
    for (size_t i = 0; i < rows.count; i++) {
        seconds[rows.items[i].key] = rows.items[i].self_s;
    }
    ARRAY_FREE(&rows);
    return seconds;
}

static tally_rows tally_with_totals(const profile *loaded, tally_keys keys, const group *whole)
{
    keys.wants_totals = true;
    tally *sums = tally_new(loaded, keys);
    tally_rows rows = tally_group(sums, whole);
    tally_free(sums);
    return rows;
}

static void choose(const chooser *self, const tally_row *sums)
{
    const profile *loaded = self->inputs->loaded;
    const profile_loop *loop = &loaded->loops.items[sums->key];
    const profile_function *row = &loaded->functions.items[loop->function];
    profile_module *module = &loaded->modules.items[row->module];
    const binary_function *function = binary_function_at(module->code, loop->shape->header);
    const function_loops *loops = function ? loop_finder_analyse(module->loops, function) : NULL;
    uint32_t local = 0;
    while (loops && local < loops->count && &loops->loops[local] != loop->shape) {
        local++;
    }
    if (!loops || local == loops->count) {
        return;
    }
    chosen_loop added = {.review = review_add(self->chosen->batch, module->code, function, loops,
                                              local, module->sve_bits),
                         .siblings = loop - local,
                         .function = row->name,
                         .module = module->name,
                         .module_id = module->identity,
                         .sources = &module->sources,
                         .sums = *sums,
                         .work_s = self->work_s[sums->key],
                         .is_foreign = self->users_s[sums->key] < sums->self_s / 2 ||
                                       category_is_system_library(module->name)};
    added.review->threads = sums->max_s > 0 ? sums->self_s / sums->max_s : 0;
    added.review->wants_advice = !added.is_foreign || self->chosen->is_filtered;
    bool is_waiting = chosen_loop_is_waiting(&added) && !self->chosen->is_filtered;
    added.review->wants_model =
        !is_waiting && self->chosen->modelled++ < self->options->most_modelled;
    ARRAY_PUSH(&self->chosen->loops, added);
}

/* Marks in `is_found`, which has the names and then the ids, those that select the loop. */
static bool is_wanted(const chooser *self, const tally_row *sums, bool *is_found)
{
    const profile *loaded = self->inputs->loaded;
    const profile_loop *loop = &loaded->loops.items[sums->key];
    const char *name = loaded->functions.items[loop->function].name;
    size_t names = count_of(self->options->functions);
    bool is_named = false;
    for (size_t i = 0; i < names + count_of(self->options->loops); i++) {
        bool selects = i < names ? name_matches(name, self->options->functions->items[i], true)
                                 : text_equal(loop->id, self->options->loops->items[i - names]);
        is_found[i] |= selects;
        is_named |= selects;
    }
    return is_named || (!self->chosen->is_filtered && sums->samples > 0);
}

static bool check_found(const chooser *self, const bool *is_found, error *err)
{
    const selection_options *options = self->options;
    const char *directory = self->inputs->loaded->directory;
    size_t names = count_of(options->functions);
    for (size_t i = 0; i < names + count_of(options->loops); i++) {
        if (!is_found[i]) {
            return error_set(err,
                             "%s '%s': %s has no samples in such a %s. 'loopscope report --view "
                             "loops' lists those that it has",
                             i < names ? "--function" : "--loop",
                             i < names ? options->functions->items[i]
                                       : options->loops->items[i - names],
                             directory, i < names ? "function's loops" : "loop");
        }
    }
    return true;
}

/* Keyed by site, in the known functions. */
static tally_rows tally_sites(const profile *loaded, const group *whole)
{
    tally_keys keys = tally_keys_new(loaded, loaded->sites.count);
    for (size_t i = 0; i < loaded->frames.count; i++) {
        uint32_t site = loaded->frames.items[i].site;
        bool has_code = loaded->modules.items[loaded->sites.items[site].module].code;
        keys.of_frame[i] = has_code ? site : NO_INDEX;
    }
    keys.wants_counts = loaded->instructions_event != NO_INDEX;
    return tally_with_totals(loaded, keys, whole);
}

/* A vector loop that is too short to run at all has its samples in the unrolled remainder, outside
 * every loop. So the unsampled loops of a function with many such samples are reviewed too. */
static void choose_unsampled(const chooser *self, tally_rows sites, tally_rows sampled,
                             bool *is_found)
{
    const profile *loaded = self->inputs->loaded;
    uint64_t *outside = memory_new(loaded->functions.count, sizeof *outside);
    bool *is_sampled = memory_new(loaded->loops.count, sizeof *is_sampled);
    for (size_t i = 0; i < sites.count; i++) {
        const profile_site *site = &loaded->sites.items[sites.items[i].key];
        outside[site->function] += site->loop == NO_INDEX ? sites.items[i].samples : 0;
    }
    for (size_t i = 0; i < sampled.count; i++) {
        is_sampled[sampled.items[i].key] = true;
    }
    for (uint32_t i = 0; i < loaded->loops.count; i++) {
        const profile_loop *loop = &loaded->loops.items[i];
        tally_row sums = {.key = i};
        if (!is_sampled[i] && outside[loop->function] >= LEAST_STRAY_SAMPLES && loop->shape->file &&
            loop->shape->parent == NO_INDEX && !loop->shape->has_children &&
            (is_wanted(self, &sums, is_found) || !self->chosen->is_filtered)) {
            choose(self, &sums);
        }
    }
    free(is_sampled);
    free(outside);
}

static void drop_idle_loops(selection *chosen, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < chosen->loops.count; i++) {
        if (chosen->is_filtered ||
            chosen->loops.items[i].review->body->stray_samples >= LEAST_STRAY_SAMPLES) {
            chosen->loops.items[kept++] = chosen->loops.items[i];
        }
    }
    chosen->loops.count = kept;
}

static void give_times(const profile *loaded, const selection *chosen, tally_rows rows)
{
    for (size_t i = 0; i < rows.count; i++) {
        const tally_row *row = &rows.items[i];
        const profile_site *site = &loaded->sites.items[row->key];
        reviewed_function *function =
            review_find(chosen->batch, binary_function_at(loaded->modules.items[site->module].code,
                                                          site->address));
        uint32_t index =
            function ? listing_landing(&function->code->flow.graph.code, site->address) : NO_INDEX;
        if (index != NO_INDEX) {
            double below_s = row->total_s > row->self_s ? row->total_s - row->self_s : 0;
            function->code->times[index].samples += (double)row->samples;
            function->code->times[index].callee_samples += below_s * chosen->whole->rate_hz;
        }
        for (size_t core = 0; index != NO_INDEX && core < CORE_TYPE_LIMIT; core++) {
            sampled_count retired = row->paces[core].instructions;
            function->code->times[index].instructions += (double)retired.count;
            function->code->times[index].instruction_samples += (double)retired.samples;
        }
    }
}

/* That of the recorder with the most samples, when the nodes differ. */
static cpu_kind cpu_of_run(const group *whole)
{
    const grouped_thread *busiest = &whole->members[0];
    for (size_t i = 1; i < whole->member_count; i++) {
        if (whole->members[i].thread->sample_count > busiest->thread->sample_count) {
            busiest = &whole->members[i];
        }
    }
    return busiest->recorder->cpu;
}

bool selection_of_run(const view_inputs *inputs, const group *whole,
                      const selection_options *options, selection *chosen, error *err)
{
    size_t filters = count_of(options->functions) + count_of(options->loops);
    *chosen = (selection){.whole = whole, .is_filtered = filters > 0};
    chosen->limits = run_limits_find(inputs->loaded, whole);
    chosen->batch = review_new(
        &(review_options){options->cpu ? cpu_from_name(options->cpu) : cpu_of_run(whole),
                          options->cpu != NULL, options->mca_path, cpu_of_run(whole).name,
                          chosen->limits.machine, (double)NS_PER_S / whole->rate_hz});
    chooser self = {inputs, options, chosen, time_in(inputs, whole, is_work),
                    time_in(inputs, whole, is_users)};
    tally_keys keys = tally_keys_of_loops(inputs->loaded);
    keys.wants_counts = false;
    tally_rows rows = tally_with_totals(inputs->loaded, keys, whole);
    bool *is_found = memory_new(filters, sizeof *is_found);
    for (size_t i = 0; i < rows.count; i++) {
        if (is_wanted(&self, &rows.items[i], is_found)) {
            choose(&self, &rows.items[i]);
        }
    }
    tally_rows sites = tally_sites(inputs->loaded, whole);
    size_t sampled = chosen->loops.count;
    choose_unsampled(&self, sites, rows, is_found);
    bool is_complete = check_found(&self, is_found, err);
    if (is_complete) {
        give_times(inputs->loaded, chosen, sites);
        run_evidence_give(inputs->loaded, chosen);
        run_counts_give(inputs->loaded, chosen);
        review_run(chosen->batch);
        drop_idle_loops(chosen, sampled);
    }
    ARRAY_FREE(&sites);
    free(is_found);
    ARRAY_FREE(&rows);
    free(self.users_s);
    free(self.work_s);
    return is_complete;
}
