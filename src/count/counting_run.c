#include "count/counting_run.h"

#include <inttypes.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/random.h"
#include "base/shell.h"
#include "collect/engines/barrier.h"
#include "count/likeness.h"
#include "count/remote.h"
#include "machine/launcher.h"
#include "machine/proc.h"
#include "profile/block_counts.h"

typedef struct {
    const profile *loaded;
    const counting_options *options;
    count_plan plan;
    size_t recorder; /* the one that we stand in for */
    count_file sums;
} counter;

static bool speaks(const counter *self)
{
    return self->recorder == 0 && !self->options->is_quiet;
}

static void log_success(const profile *loaded)
{
    char *quoted = shell_quote(loaded->directory);
    log_line("the counts are stored. To see them: loopscope explain %s", quoted);
    free(quoted);
}

static bool store(counter *self, const follower_findings *found, int status, error *err)
{
    return likeness_check_run(self->loaded, self->recorder, &self->plan, found, status, err) &&
           count_file_write(self->loaded->directory, self->recorder, &self->sums, err);
}

static void follow(counter *self, pid_t program, int channel)
{
    error err = {0};
    follower *tracing = follower_start(&self->plan, program, &self->sums, &err);
    companion_say_ready(channel, err.message);
    if (!tracing) {
        error_clear(&err);
        return;
    }
    follower_findings found = follower_follow(tracing, channel);
    program_end end = companion_await_end(channel);
    if (end.has_started && end.is_known && !store(self, &found, end.status, &err)) {
        log_line("warning: no counts are stored: %s", err.message);
    } else if (end.has_started && end.is_known) {
        if (found.released.message) {
            log_line("warning: %s. It and all that it started are not counted",
                     found.released.message);
        }
        if (speaks(self) && self->loaded->recorders.count == 1 && !self->options->job) {
            log_success(self->loaded);
        }
    }
    error_clear(&found.released);
    error_clear(&found.fault);
    error_clear(&err);
}

static void log_death(void)
{
    log_line("warning: no counts are stored: the process that gathers them died");
}

/* The companion's witness takes every signal, and a tracer needs SIGCHLD for itself. */
static void start_follower(void *context, pid_t program, int channel)
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_NAME, "loop-counter");
        follow(context, program, channel);
        _exit(0);
    }
    int status = -1;
    /* If someone has stopped it, the program would stop too at its next signal. */
    while (child > 0 && waitpid(child, &status, WUNTRACED) > 0 && WIFSTOPPED(status)) {
        kill(child, SIGCONT);
    }
    if (status != 0) {
        companion_say_ready(channel, "cannot start a process. Check 'ulimit -u'");
        log_death();
    }
}

static recording_result supervise(const supervisor_options *options, error *err)
{
    recording_result result = {0};
    supervisor *running = supervisor_start(options, &result.failure_status, err);
    if (running) {
        result = (recording_result){.wait_status = supervisor_wait(running).status};
        if (supervisor_finish(running) != 0 && options->work) {
            log_death();
        }
    }
    return result;
}

static void log_plan(const counter *self)
{
    const count_plan *plan = &self->plan;
    for (size_t i = 0; self->recorder == 0 && i < plan->omissions.count; i++) {
        log_line("warning: %s", plan->omissions.items[i]);
    }
    error err = {0};
    if (self->recorder == 0 && !likeness_check_threads(self->loaded, self->recorder, &err)) {
        log_line("warning: %s", err.message);
    }
    error_clear(&err);
    if (speaks(self)) {
        log_line("counting the blocks of %zu function%s for %s", plan->function_count,
                 text_plural(plan->function_count), self->loaded->directory);
    }
}

static bool prepare_sums(counter *self, const job_place *place, error *err)
{
    count_file *sums = &self->sums;
    sums->token = self->options->job ? self->options->job : place->job;
    for (size_t i = 0; i < self->plan.replicas.count; i++) {
        text_list_add(&sums->modules, self->plan.replicas.items[i].identity);
    }
    for (size_t i = 0; i < self->plan.points.count; i++) {
        ARRAY_PUSH(&sums->points, self->plan.points.items[i]);
    }
    return marker_read(self->loaded->directory, &sums->recorded) ||
           error_set_errno(err, "cannot read %s", self->loaded->directory);
}

static bool check_machine(error *err)
{
    if (!proc_is_usable()) {
        return error_set(err, "counting needs the /proc of this pid namespace. Mount it");
    }
    return !barrier_has_filter() || barrier_report(barrier_probe_ptrace(), err);
}

static recording_result count_here(counter *self, error *err)
{
    const text_list *command = &self->options->command;
    program_role role = launcher_role_of(command->items[0]);
    job_place place = role == PROGRAM_LAUNCHER || role == PROGRAM_REMOTE_LAUNCHER
                          ? NO_JOB_PLACE
                          : launcher_find_place(environ, getpid());
    if (!shell_can_run(command->items[0])) {
        return (recording_result){.failure_status =
                                      supervisor_explain_exec(command->items[0], err)};
    }
    if (!likeness_find_recorder(self->loaded, &place, &self->recorder, err) ||
        !likeness_check_command(self->loaded, self->recorder, &self->plan, command, err) ||
        !check_machine(err) || !prepare_sums(self, &place, err) ||
        !count_file_make_folder(self->loaded->directory, err)) {
        return (recording_result){.failure_status = STATUS_NOT_LAUNCHED};
    }
    log_plan(self);
    return supervise(&(supervisor_options){command, start_follower, self, -1, true, 0}, err);
}

static void review_ranks(const counter *self, uint64_t job)
{
    block_counts counts;
    error err = {0};
    if (!block_counts_read(self->loaded, NULL, &counts, &err) || counts.token != job) {
        log_line("warning: this run gave no counts%s%s", err.message ? ": " : "",
                 err.message ? err.message : "");
    } else if (!self->options->is_quiet) {
        log_success(self->loaded);
    }
    block_counts_free(&counts);
    error_clear(&err);
}

static recording_result count_through_launcher(const counter *self, error *err)
{
    uint64_t job = random_token() | 1;
    text_list command = {0};
    text_list_add_all(&command, &self->options->launcher);
    text_list_add_all(&command, &self->options->rank_command);
    text_list_take(&command, text_format("--job=%" PRIu64, job));
    text_list_add(&command, "--");
    text_list_add_all(&command, &self->options->command);
    recording_result result =
        supervise(&(supervisor_options){&command, NULL, NULL, -1, false, 0}, err);
    if (!result.failure_status) {
        review_ranks(self, job);
    }
    text_list_free(&command);
    return result;
}

static bool check_experiment(const profile *loaded, error *err)
{
    if (!remote_is_available()) {
        return error_set(err, "counting runs work on x86-64 only, and this machine is aarch64. "
                              "The rates that samples give are in 'loopscope explain'");
    }
    const char *obstacle = block_counts_obstacle(loaded);
    return !obstacle || error_set(err, "%s cannot be counted: %s. Record a whole run",
                                  loaded->directory, obstacle);
}

recording_result counting_run(const profile *loaded, const counting_options *options, error *err)
{
    counter self = {.loaded = loaded, .options = options};
    recording_result result = {.failure_status = STATUS_NOT_LAUNCHED};
    if (check_experiment(loaded, err) &&
        count_plan_make(loaded, &options->loops, options->top, &self.plan, err)) {
        result =
            options->launcher.count ? count_through_launcher(&self, err) : count_here(&self, err);
    }
    count_file_free(&self.sums);
    count_plan_free(&self.plan);
    return result;
}
