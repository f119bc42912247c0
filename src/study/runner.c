#include "study/runner.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/shell.h"
#include "base/unicode.h"
#include "collect/supervisor.h"
#include "profile/group.h"
#include "store/marker.h"
#include "study/folder.h"
#include "study/removal.h"

/* As `loopscope record` and `env` have them. */
enum { FIRST_LAUNCH_STATUS = 125, LAST_LAUNCH_STATUS = 127 };

/* What every run starts with, where the plan alone tells; else NULL. */
static const char *first_word(const study_plan *plan)
{
    const text_list *words = plan->launcher.count ? &plan->launcher : &plan->command;
    bool is_known = !plan->variants.count && !strchr(words->items[0], '{');
    for (size_t i = 0; i < plan->environment.count; i++) {
        is_known &= !text_starts_with(plan->environment.items[i], "PATH=");
    }
    return is_known ? words->items[0] : NULL;
}

/* Before anything is replaced. */
static bool can_start(runner *self)
{
    const char *name = first_word(self->plan);
    if (name && !shell_can_run(name)) {
        self->launch_status = supervisor_explain_exec(name, &self->fault);
    }
    return !self->launch_status;
}

static void warn_of_new_program(const runner *self)
{
    const text_list *command = &self->plan->command;
    char *path = command->count ? shell_find_program(command->items[0]) : NULL;
    struct stat status;
    if (path && stat(path, &status) == 0 &&
        (uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec >
            self->saved->created_unix_ns) {
        log_line(
            "warning: %s has changed since the study began, so its runs may be of two programs. "
            "--replace starts again",
            path);
    }
    free(path);
}

bool runner_open(runner *self, const study_plan *plan)
{
    *self = (runner){.plan = plan, .lock = -1, .last_saved_ns = clock_now_ns(CLOCK_MONOTONIC)};
    self->saved = can_start(self) ? folder_open(plan, &self->lock, &self->fault) : NULL;
    if (!self->saved) {
        return false;
    }
    size_t done = self->saved->runs.count;
    if (done) {
        runner_say(self, "resuming %s after %zu run%s", self->saved->directory, done,
                   text_plural(done));
        warn_of_new_program(self);
    } else {
        runner_say(self, "writing the study to %s", self->saved->directory);
    }
    return true;
}

void runner_close(runner *self)
{
    if (self->lock >= 0) {
        close(self->lock);
    }
    study_free(self->saved);
    error_clear(&self->fault);
}

void runner_say(const runner *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = text_vformat(format, arguments);
    va_end(arguments);
    if (!self->plan->is_quiet) {
        log_line("%s", line);
    }
    free(line);
}

double runner_spent_s(const runner *self)
{
    return self->saved->spent_s +
           clock_seconds(clock_now_ns(CLOCK_MONOTONIC) - self->last_saved_ns);
}

void runner_save(runner *self)
{
    self->saved->spent_s = runner_spent_s(self);
    self->last_saved_ns = clock_now_ns(CLOCK_MONOTONIC);
    study_write(self->saved, &self->fault);
}

uint32_t runner_configure(runner *self, const study_configuration *wanted)
{
    study *saved = self->saved;
    study_configuration own = *wanted;
    own.name = text_pool_take(&saved->texts, unicode_valid(wanted->name));
    for (uint32_t i = 0; i < saved->configurations.count; i++) {
        if (text_equal(saved->configurations.items[i].name, own.name)) {
            return i;
        }
    }
    own.variant = text_pool_add(&saved->texts, wanted->variant);
    own.compiler = text_pool_add(&saved->texts, wanted->compiler);
    own.flags = text_pool_add(&saved->texts, wanted->flags);
    ARRAY_PUSH(&saved->configurations, own);
    return (uint32_t)saved->configurations.count - 1;
}

bool runner_do_job(runner *self, const job_options *options, job_result *result)
{
    *result = (job_result){0};
    if (!runner_has_stopped(self) && job_run(options, self->lock, result, &self->fault)) {
        self->interruption = result->interruption;
    }
    return !runner_has_stopped(self);
}

static text_list compose_command(const study_plan *plan, const run_setup *setup, const char *path)
{
    text_list words = {0};
    for (size_t i = 0; i < plan->record_command.count; i++) {
        text_list_add(&words, plan->record_command.items[i]);
    }
    text_list_take(&words, text_format("--output=%s", path));
    /* A folder that holds a user's files as well is still there. */
    text_list_add(&words, "--replace");
    if (setup->launcher.count) {
        char *launcher = shell_join(setup->launcher.items, setup->launcher.count);
        text_list_take(&words, text_format("--launcher=%s", launcher));
        free(launcher);
    }
    for (size_t i = 0; i < setup->environment.count; i++) {
        text_list_take(&words, text_format("--env=%s", setup->environment.items[i]));
    }
    text_list_add(&words, "--");
    for (size_t i = 0; i < setup->command.count; i++) {
        text_list_add(&words, setup->command.items[i]);
    }
    return words;
}

/* A program that cannot be started would fail every run, unless each has a build of its own. */
static void check_launch(runner *self, const char *path, const char *errors,
                         const job_result *result)
{
    marker run;
    if (result->exit_status >= FIRST_LAUNCH_STATUS && result->exit_status <= LAST_LAUNCH_STATUS &&
        !marker_read(path, &run) && self->plan->kind != STUDY_TUNE && !self->plan->variants.count &&
        self->saved->runs.count == 0) {
        char *complaint = job_find_complaint(errors);
        const char *text = complaint ? complaint : "the program could not be started";
        error_set(&self->fault, "%s",
                  text + (text_starts_with(text, "loopscope: ") ? strlen("loopscope: ") : 0));
        self->launch_status = result->exit_status;
        free(complaint);
    }
}

static bool record_to(runner *self, const char *folder, const char *name, const run_setup *setup,
                      uint64_t timeout_ns, job_result *result)
{
    char *parent = text_format("%s/%s", self->saved->directory, folder);
    char *path = text_format("%s/%s", parent, name);
    char *output = text_format("%s.stdout", path);
    char *errors = text_format("%s.stderr", path);
    text_list command = compose_command(self->plan, setup, path);
    file_make_directories(parent);
    removal_of_run(path);
    if (runner_do_job(self,
                      &(job_options){&command, &(text_list){0}, output, errors, true, timeout_ns},
                      result)) {
        check_launch(self, path, errors, result);
    }
    text_list_free(&command);
    free(errors);
    free(output);
    free(path);
    free(parent);
    return !runner_has_stopped(self);
}

void runner_warm_up(runner *self, const run_setup *setup, uint64_t timeout_ns)
{
    for (uint32_t i = 0; !self->saved->is_warm && i < self->plan->warm_ups; i++) {
        job_result result;
        runner_say(self, "warming up");
        if (!record_to(self, "warm-up", "run", setup, timeout_ns, &result)) {
            return;
        }
        if (result.exit_status != 0) {
            break;
        }
    }
    removal_of_warm_up(self->saved->directory);
    self->saved->is_warm = true;
    runner_save(self);
}

/* The program's own span leaves out the start of the launcher and of the recorder. */
static void read_wall_time(runner *self, const char *path, study_run *run)
{
    error err = {0};
    profile *loaded = profile_load(&(profile_options){.directory = path}, &err);
    if (loaded) {
        grouping whole = grouping_make(loaded, LEVEL_CLUSTER, NULL);
        run->wall_s = whole.groups.count ? whole.groups.items[0].wall_s : NAN;
        grouping_free(&whole);
    }
    const char *fault = !loaded ? err.message : run->wall_s > 0 ? NULL : "recorded nothing";
    for (size_t i = 0; loaded && i < loaded->recorders.count; i++) {
        if (!loaded->recorders.items[i].has_ended) {
            fault = "was recorded only in part, as on a full disk";
            run->wall_s = NAN;
        }
    }
    if (run->status == OUTCOME_OK && fault) {
        run->status = OUTCOME_RUN_FAILED;
        run->note = text_pool_add(&self->saved->texts, fault);
    }
    profile_free(loaded);
    error_clear(&err);
}

static void show_progress(const runner *self, size_t number, const study_run *run)
{
    const study *saved = self->saved;
    char *line = text_format("run %zu", number);
    if (saved->configurations.count > 1 || saved->kind == STUDY_TUNE) {
        text_append(&line, " (%s)", saved->configurations.items[run->configuration].name);
    }
    if (run->status == OUTCOME_OK) {
        text_append(&line, ": %.2f s", run->wall_s);
    } else {
        char *errors = study_run_path(saved, number, ".stderr");
        text_append(&line, ": %s", run->note);
        text_append(&line, run->status == OUTCOME_RUN_FAILED ? "; see %s" : "%.0s", errors);
        free(errors);
    }
    if (self->planned_runs > number + 1) {
        size_t left = self->planned_runs - number - 1;
        text_append(&line, "; %zu to go", left);
        if (number + 1 >= saved->configurations.count) {
            text_append(&line, ", about %.0f s",
                        saved->spent_s * (double)left /
                            (double)(number + 1 + self->plan->warm_ups));
        }
    }
    runner_say(self, "%s", line);
    free(line);
}

uint32_t runner_find(const runner *self, const run_request *request)
{
    size_t seen = 0;
    for (uint32_t i = 0; i < self->saved->runs.count; i++) {
        const study_run *run = &self->saved->runs.items[i];
        if (run->configuration == request->configuration && run->confirms == request->confirms &&
            seen++ == request->ordinal) {
            return i;
        }
    }
    return NO_INDEX;
}

uint32_t runner_run(runner *self, const run_request *request)
{
    study *saved = self->saved;
    uint32_t number = runner_find(self, request);
    if (number != NO_INDEX) {
        return number;
    }
    number = (uint32_t)saved->runs.count;
    if (number == STUDY_MOST_RUNS) {
        error_set(&self->fault, "a study holds at most %d runs", STUDY_MOST_RUNS);
    }
    char *name = text_format("%u", (unsigned)number);
    job_result result;
    bool has_run = record_to(self, "runs", name, request->setup, request->timeout_ns, &result);
    free(name);
    if (!has_run) {
        return NO_INDEX;
    }
    study_run run = {
        request->configuration, request->confirms, OUTCOME_OK, NULL, result.exit_status, NAN, NAN};
    if (result.exit_status != 0 || result.timed_out) {
        run.status = OUTCOME_RUN_FAILED;
        run.note = text_pool_take(&saved->texts, job_describe_end(&result, request->timeout_ns));
    }
    char *path = study_run_path(saved, number, "");
    read_wall_time(self, path, &run);
    folder_share_modules(saved, path);
    free(path);
    if (request->judge) {
        request->judge(request->context, number, result.timed_out, &run);
    }
    ARRAY_PUSH(&saved->runs, run);
    runner_save(self);
    show_progress(self, number, &run);
    return runner_has_stopped(self) ? NO_INDEX : number;
}
