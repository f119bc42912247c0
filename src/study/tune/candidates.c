#include "study/tune/candidates.h"

#include <math.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "study/tune/code_hash.h"
#include "study/tune/output_check.h"

/* Without --timeout, a run or a build that takes this many times the baseline's, and some seconds
 * more, is taken to hang. */
static const double HANG_FACTOR = 10;
static const double HANG_RUN_S = 10;
static const double HANG_BUILD_S = 120;
/* What the search leaves of the budget: this many runs of the baseline and of the leader, but no
 * more than this share. */
static const double RESERVED_PAIRS = 5;
static const double RESERVED_SHARE = 0.5;
/* A warm-up is cut off at this share of the budget. */
static const double WARM_UP_SHARE = 0.1;

void contest_free(contest *self)
{
    for (size_t i = 0; i < self->all.count; i++) {
        run_setup_free(&self->all.items[i]->setup);
        free(self->all.items[i]->directory);
        free(self->all.items[i]);
    }
    ARRAY_FREE(&self->all);
    text_list_free(&self->expected);
    text_pool_free(&self->texts);
}

static dispersion describe_runs(const contest *self, const candidate *own, run_choice choice,
                                bool by_cost)
{
    const study *saved = self->runs->saved;
    run_list numbers = study_good_runs(saved, own->configuration, choice);
    size_t limit = choice == RUNS_OF_SEARCH ? own->runs_reached : SIZE_MAX;
    value_list values = {0};
    for (size_t i = 0;
         contest_entry(self, own)->status == OUTCOME_OK && i < numbers.count && i < limit; i++) {
        const study_run *run = &saved->runs.items[numbers.items[i]];
        ARRAY_PUSH(&values, by_cost ? study_cost(saved, run) : run->wall_s);
    }
    dispersion found = statistics_describe(&values);
    ARRAY_FREE(&values);
    ARRAY_FREE(&numbers);
    return found;
}

dispersion contest_costs(const contest *self, const candidate *own)
{
    return describe_runs(self, own, RUNS_OF_SEARCH, true);
}

double contest_confirmed_cost(const contest *self, const candidate *own)
{
    return describe_runs(self, own, RUNS_CONFIRMING, true).median;
}

static dispersion describe_walls(const contest *self, const candidate *own)
{
    return describe_runs(self, own, RUNS_OF_SEARCH, false);
}

static double longest_build_s(const contest *self)
{
    double most = 0;
    for (size_t i = 0; i < self->all.count; i++) {
        most = fmax(most, contest_entry(self, self->all.items[i])->build_s);
    }
    return most;
}

static double quickest_wall_s(const contest *self)
{
    double least = NAN;
    for (size_t i = 0; i < self->all.count; i++) {
        least = fmin(least, describe_walls(self, self->all.items[i]).median);
    }
    return least;
}

/* INFINITY without a budget, and for the baseline's first run, which nothing can do without. */
static double seconds_left(const contest *self, bool confirms)
{
    double budget_s = clock_seconds(self->runs->plan->budget_ns);
    double baseline_s = describe_walls(self, self->all.items[0]).median;
    if (budget_s == 0 || isnan(baseline_s)) {
        return INFINITY;
    }
    double reserve_s =
        fmin(RESERVED_PAIRS * (baseline_s + quickest_wall_s(self) + 2 * self->overhead_s),
             RESERVED_SHARE * budget_s);
    return budget_s - runner_spent_s(self->runs) - (confirms ? 0 : reserve_s);
}

static uint64_t timeout_of(double seconds)
{
    return isfinite(seconds) ? (uint64_t)(fmax(seconds, 0.001) * (double)NS_PER_S) : 0;
}

static void rule_out(contest *self, const candidate *own, outcome status, char *note)
{
    study_configuration *entry = contest_entry(self, own);
    entry->status = status;
    entry->note = text_pool_take(&self->runs->saved->texts, note);
    runner_save(self->runs);
}

static void skip(contest *self, const candidate *own, char *note)
{
    runner_say(self->runs, "skipping %s: %s", contest_entry(self, own)->name, note);
    rule_out(self, own, OUTCOME_SKIPPED, note);
}

static text_list build_environment(const candidate *own, const study_plan *plan)
{
    static const char *const NAMES[] = {"CFLAGS", "CXXFLAGS", "FFLAGS", "FCFLAGS"};
    text_list variables = {0};
    for (size_t i = 0; i < plan->environment.count; i++) {
        text_list_add(&variables, plan->environment.items[i]);
    }
    for (size_t i = 0; i < own->tools->variables.count; i++) {
        text_list_add(&variables, own->tools->variables.items[i]);
    }
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        text_list_take(&variables, text_format("%s=%s", NAMES[i], own->flags));
    }
    text_list_take(&variables, text_format("BUILD_DIR=%s", own->directory));
    return variables;
}

static void note_failed_build(contest *self, const candidate *own, const char *log, char *cause)
{
    char *complaint = job_find_complaint(log);
    text_append(&cause, "%s%s", complaint ? ": " : "", complaint ? complaint : "");
    runner_say(self->runs, "the build %s; see %s", cause, log);
    rule_out(self, own, OUTCOME_BUILD_FAILED, cause);
    free(complaint);
}

static void build(contest *self, const candidate *own)
{
    const study_plan *plan = self->runs->plan;
    double left_s = seconds_left(self, false);
    double patience_s =
        own == self->all.items[0] ? INFINITY : HANG_FACTOR * longest_build_s(self) + HANG_BUILD_S;
    patience_s = plan->build_timeout_ns ? clock_seconds(plan->build_timeout_ns) : patience_s;
    if (left_s <= longest_build_s(self) + quickest_wall_s(self)) {
        skip(self, own, text_copy("the budget is spent"));
        return;
    }
    runner_say(self->runs, "building %s", contest_entry(self, own)->name);
    runner_save(self->runs);
    file_remove_tree(own->directory);
    file_make_directories(own->directory);
    text_list command = {0};
    text_list_add(&command, "/bin/sh");
    text_list_add(&command, "-c");
    text_list_add(&command, plan->build);
    text_list variables = build_environment(own, plan);
    char *log = study_build_path(self->runs->saved, own->configuration, ".log");
    job_options options = {&command, &variables, log,
                           .timeout_ns = timeout_of(fmin(left_s, patience_s))};
    job_result result;
    double began_s = runner_spent_s(self->runs);
    if (runner_do_job(self->runs, &options, &result)) {
        char *code = result.exit_status || result.timed_out ? NULL : code_hash_of(own->directory);
        if (code) {
            contest_entry(self, own)->build_s = runner_spent_s(self->runs) - began_s;
            contest_entry(self, own)->code = text_pool_take(&self->runs->saved->texts, code);
            runner_save(self->runs);
        } else if (result.timed_out && left_s < patience_s) {
            skip(self, own, text_copy("the budget ran out during its build"));
        } else {
            note_failed_build(self, own, log,
                              result.exit_status || result.timed_out
                                  ? job_describe_end(&result, options.timeout_ns)
                                  : text_copy("left $BUILD_DIR empty"));
        }
    }
    free(log);
    text_list_free(&variables);
    text_list_free(&command);
}

/* The twin of a faulty build is as faulty. A variant may differ in its arguments alone. */
static void skip_if_twin(contest *self, const candidate *own)
{
    const study_configuration *entry = contest_entry(self, own);
    for (size_t i = 0; !entry->variant && self->all.items[i] != own; i++) {
        const study_configuration *other = contest_entry(self, self->all.items[i]);
        if (other->status != OUTCOME_SKIPPED && text_equal(other->code, entry->code)) {
            char *note = text_format("the same code as %s", other->name);
            runner_say(self->runs, "skipping %s: %s", entry->name, note);
            rule_out(self, own, other->status == OUTCOME_OK ? OUTCOME_SKIPPED : other->status,
                     note);
            file_remove_tree(own->directory);
            return;
        }
    }
}

typedef struct {
    contest *self;
    bool is_cut_by_budget; /* if it times out */
} run_context;

static text_list find_in_output(const contest *self, size_t number, const char *pattern)
{
    char *path = study_run_path(self->runs->saved, number, ".stdout");
    text_list values = {0};
    output_find(path, pattern, &values);
    free(path);
    return values;
}

/* The first run of all is the baseline's, and sets the answer. */
static char *check_result(contest *self, size_t number)
{
    const study_plan *plan = self->runs->plan;
    if (!self->expected.count) {
        self->expected = find_in_output(self, 0, plan->check);
    }
    text_list values = find_in_output(self, number, plan->check);
    char *fault = self->expected.count ? output_compare(&values, &self->expected, plan->tolerance)
                                       : text_copy("--check matches nothing in its output");
    text_list_free(&values);
    return fault;
}

static void judge(void *context, size_t number, bool timed_out, study_run *run)
{
    contest *self = ((run_context *)context)->self;
    const study_plan *plan = self->runs->plan;
    text_pool *texts = &self->runs->saved->texts;
    if (timed_out && ((run_context *)context)->is_cut_by_budget) {
        run->status = OUTCOME_SKIPPED;
        run->note = "the budget ran out during its run";
    }
    char *fault = run->status == OUTCOME_OK && plan->check ? check_result(self, number) : NULL;
    if (fault) {
        run->status = OUTCOME_WRONG_RESULT;
        run->note = text_pool_take(texts, fault);
    }
    if (run->status == OUTCOME_OK && plan->metric) {
        text_list values = find_in_output(self, number, plan->metric);
        run->metric = values.count ? output_number(*ARRAY_LAST(&values)) : NAN;
        if (!isfinite(run->metric) || run->metric <= 0) {
            run->status = OUTCOME_RUN_FAILED;
            run->note = "--metric finds no number above 0 in its output";
        }
        text_list_free(&values);
    }
}

bool contest_run(contest *self, candidate *own, bool confirms, size_t ordinal)
{
    const study_plan *plan = self->runs->plan;
    double left_s = seconds_left(self, confirms);
    double baseline_s = describe_walls(self, self->all.items[0]).most;
    double patience_s = plan->timeout_ns    ? clock_seconds(plan->timeout_ns)
                        : isnan(baseline_s) ? INFINITY
                                            : HANG_FACTOR * baseline_s + HANG_RUN_S;
    run_context context = {self, left_s < patience_s};
    run_request request = {own->configuration,
                           &own->setup,
                           confirms,
                           ordinal,
                           timeout_of(fmin(left_s, patience_s)),
                           judge,
                           &context};
    double usual_s = describe_walls(self, own).median;
    bool is_new = runner_find(self->runs, &request) == NO_INDEX;
    if (is_new && left_s <= (isnan(usual_s) ? 0 : usual_s + self->overhead_s)) {
        return false;
    }
    double began_s = runner_spent_s(self->runs);
    uint32_t number = runner_run(self->runs, &request);
    if (number == NO_INDEX) {
        return false;
    }
    own->runs_reached += !confirms;
    const study_run *run = &self->runs->saved->runs.items[number];
    if (is_new && run->status == OUTCOME_OK) {
        self->overhead_s = runner_spent_s(self->runs) - began_s - run->wall_s;
    }
    if (run->status != OUTCOME_OK && run->status != OUTCOME_SKIPPED) {
        rule_out(self, own, run->status, text_copy(run->note));
    }
    return run->status == OUTCOME_OK;
}

static bool is_standing(const contest *self, const candidate *own)
{
    return contest_entry(self, own)->status == OUTCOME_OK && !runner_has_stopped(self->runs);
}

static uint64_t warm_up_timeout(const study_plan *plan)
{
    uint64_t share_ns = (uint64_t)(WARM_UP_SHARE * (double)plan->budget_ns);
    return share_ns && (!plan->timeout_ns || share_ns < plan->timeout_ns) ? share_ns
                                                                          : plan->timeout_ns;
}

static void try_out(contest *self, candidate *own)
{
    if (is_standing(self, own) && !contest_entry(self, own)->code) {
        build(self, own);
    }
    if (is_standing(self, own)) {
        skip_if_twin(self, own);
    }
    if (is_standing(self, own)) {
        runner_warm_up(self->runs, &own->setup, warm_up_timeout(self->runs->plan));
        if (!contest_run(self, own, false, 0) && is_standing(self, own)) {
            skip(self, own, text_copy("the budget is spent"));
        }
    }
}

candidate *contest_enter(contest *self, const compiler *tools, const char *flags,
                         const study_variant *variant)
{
    char *name = variant ? text_copy(variant->name) : text_format("%s %s", tools->name, flags);
    study_configuration entry = {.name = name,
                                 .variant = variant ? variant->name : NULL,
                                 .threads = variant ? variant->threads : 0,
                                 .ranks = variant ? variant->ranks : 0,
                                 .compiler = tools->name,
                                 .flags = flags};
    uint32_t configuration = runner_configure(self->runs, &entry);
    free(name);
    for (size_t i = 0; i < self->all.count; i++) {
        if (self->all.items[i]->configuration == configuration) {
            return self->all.items[i];
        }
    }
    char *relative = study_build_path(self->runs->saved, configuration, "");
    candidate *own = memory_new(1, sizeof *own);
    *own = (candidate){configuration, tools, text_pool_add(&self->texts, flags),
                       .directory = file_absolute_path(relative)};
    own->setup = plan_set_up(self->runs->plan, variant, &entry, own->directory);
    free(relative);
    ARRAY_PUSH(&self->all, own);
    try_out(self, own);
    return own;
}
