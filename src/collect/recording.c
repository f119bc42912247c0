#include "collect/recording.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/random.h"
#include "base/shell.h"
#include "collect/engines/choice.h"
#include "collect/period.h"
#include "collect/recorder.h"
#include "machine/launcher.h"
#include "machine/limits/limits_file.h"
#include "store/claim.h"

/* In a larger job only the first rank of each node speaks. */
enum { TALKATIVE_RANKS = 16 };

static bool speaks_for_node(const job_place *place)
{
    return place->rank == UNKNOWN || place->local_rank == 0 ||
           (place->local_rank == UNKNOWN && place->rank == 0);
}

static bool speaks(const recording_options *options, const job_place *place)
{
    bool is_small = place->ranks != UNKNOWN && place->ranks <= TALKATIVE_RANKS;
    return !options->is_quiet && (is_small || speaks_for_node(place));
}

static char *describe_process(const recorder_options *recorder, pid_t pid)
{
    const char *node = recorder->node->names.nodename;
    return recorder->place.rank == UNKNOWN
               ? text_format("pid %d on %s", pid, node)
               : text_format("rank %" PRId64 ", pid %d on %s", recorder->place.rank, pid, node);
}

static void log_launch(const recorder_options *recorder, const char *process)
{
    const job_place *place = &recorder->place;
    if (speaks_for_node(place)) {
        char *sharing = text_copy("");
        if (place->local_ranks > 0) {
            text_append(&sharing, "; %" PRId64 " %s rank%s on %s", place->local_ranks,
                        place->launcher, text_plural((uint64_t)place->local_ranks),
                        recorder->node->names.nodename);
        }
        log_line("recording to %s with the %s engine at %.0f Hz%s", recorder->directory,
                 recorder->type->name, 1 / clock_seconds(recorder->period_ns), sharing);
        free(sharing);
    }
    log_line("launched %s (%s)", text_base_name(recorder->command->items[0]), process);
}

static char *describe_end(int status)
{
    return WIFSIGNALED(status)
               ? text_format("signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)))
               : text_format("status %d", WEXITSTATUS(status));
}

static void log_end(const char *process, int status, uint64_t wall_ns, const char *directory)
{
    char *how = describe_end(status);
    log_line("finished with %s after %.2f s (%s); writing %s", how, clock_seconds(wall_ns), process,
             directory);
    free(how);
}

/* From the exec to the end of both the program and the recorder. Returns the wait status. */
static int see_through(const recording_options *options, const recorder_options *recorder,
                       supervisor *running, claim *held)
{
    uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
    char *process = describe_process(recorder, supervisor_program(running));
    error err = {0};
    if (!claim_commit(held, &err)) {
        log_line("warning: %s", err.message);
    }
    error_clear(&err);
    if (speaks(options, &recorder->place)) {
        log_launch(recorder, process);
    }
    if (speaks_for_node(&recorder->place)) {
        limits_experiment_adopt(recorder->directory, recorder->node->cpu_model);
    }
    program_end end = supervisor_wait(running);
    if (speaks(options, &recorder->place)) {
        log_end(process, end.status, end.time_ns - start_ns, recorder->directory);
    }
    int recorder_status = supervisor_finish(running);
    if (recorder_status != 0) {
        char *how = describe_end(recorder_status);
        /* A stack that may not grow ends a process by a signal, with no word of the cause. */
        struct rlimit space;
        if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
            text_append(&how, ". It may have met the limit of 'ulimit -v'");
        }
        log_line("warning: the recorder of %s died, so the experiment is incomplete. It ended "
                 "with %s",
                 process, how);
        free(how);
    }
    free(process);
    return end.status;
}

static job_place own_place(const recording_options *options)
{
    program_role role = launcher_role_of(options->command.items[0]);
    /* A launcher is no rank, even inside an interactive job step. */
    return role == PROGRAM_LAUNCHER || role == PROGRAM_REMOTE_LAUNCHER
               ? NO_JOB_PLACE
               : launcher_find_place(environ, getpid());
}

static bool is_still_ours(const job_place *place, claim *held)
{
    error err = {0};
    bool is_ours = claim_verify(held, &err);
    if (!is_ours && speaks_for_node(place)) {
        log_line("warning: %s", err.message);
    }
    error_clear(&err);
    return is_ours;
}

static void close_job(const recording_options *options, const job_place *place, claim *held,
                      recording_result *result)
{
    if (!is_still_ours(place, held)) {
        return;
    }
    if (options->job) {
        return; /* the process that started the launcher does it */
    }
    if (place->rank != UNKNOWN && place->ranks == UNKNOWN) {
        result->closes_job = place->rank == 0; /* nobody can know who is last */
    } else if (claim_finish(held, place->ranks)) {
        claim_tidy(held);
        result->closes_job = true;
    }
}

static const engine *choose_engine(const recording_options *options, const job_place *place,
                                   error *err)
{
    char *reason = NULL;
    const engine *chosen = engine_choose(options->wanted.engine, &reason, err);
    if (reason && !options->is_quiet && speaks_for_node(place)) {
        log_line("%s", reason);
    }
    free(reason);
    return chosen;
}

/* A disk that filled while the job waited in the queue must not cost the job. `err` says why. */
static recording_result run_unrecorded(const recording_options *options, error *err)
{
    recording_result result = {0};
    text_list command = {0};
    text_list_add_all(&command, &options->launcher);
    text_list_add_all(&command, &options->command);
    supervisor *running =
        supervisor_start(&(supervisor_options){&command, NULL, NULL, -1, false, options->spare_fd},
                         &result.failure_status, err);
    if (running) {
        log_line("warning: %s. The program runs unrecorded", err->message);
        result = (recording_result){.wait_status = supervisor_wait(running).status};
        supervisor_finish(running);
    }
    text_list_free(&command);
    return result;
}

static recording_result record_here(const recording_options *options, const host *node, error *err)
{
    recording_result result = {.failure_status = STATUS_NOT_LAUNCHED};
    job_place place = own_place(options);
    const engine *type = choose_engine(options, &place, err);
    if (!type) {
        return result;
    }
    uint64_t job = options->job ? options->job : place.rank != UNKNOWN ? place.job : random_token();
    bool lacks_room = false;
    claim *held = claim_new(&(claim_options){options->directory, options->replace, job, place.rank,
                                             node->names.nodename},
                            &lacks_room, err);
    if (!held) {
        return lacks_room ? run_unrecorded(options, err) : result;
    }
    recorder_options recorder = {
        .command = &options->command,
        .directory = claim_directory(held),
        .stream_fd = claim_stream_fd(held),
        .node = node,
        .place = place,
        .job = job,
        .wanted = &options->wanted,
        .type = type,
        .period_ns = period_draw_ns(options->wanted.rate_hz, job),
        .speaks_for_job = place.rank <= 0,
        .keeps_binaries = options->keeps_binaries,
    };
    supervisor *running = supervisor_start(
        &(supervisor_options){&options->command, recorder_run, &recorder, recorder.stream_fd,
                              recorder.wanted->stacks == STACKS_DWARF || type == &PTRACE_ENGINE,
                              options->spare_fd},
        &result.failure_status, err);
    if (running) {
        result = (recording_result){.directory = text_copy(recorder.directory)};
        result.wait_status = see_through(options, &recorder, running, held);
        close_job(options, &place, held, &result);
    } else {
        claim_withdraw(held);
    }
    claim_free(held);
    return result;
}

static text_list launcher_command(const recording_options *options, uint64_t job,
                                  const char *directory)
{
    text_list command = {0};
    text_list_add_all(&command, &options->launcher);
    text_list_add_all(&command, &options->rank_command);
    text_list_add(&command, "--job");
    text_list_take(&command, text_format("%" PRIu64, job));
    text_list_add(&command, "-o");
    text_list_take(&command, file_absolute_path(directory));
    text_list_add(&command, "--");
    text_list_add_all(&command, &options->command);
    return command;
}

static recording_result record_through_launcher(const recording_options *options, error *err)
{
    recording_result result = {.failure_status = STATUS_NOT_LAUNCHED};
    uint64_t job = random_token() | 1;
    bool lacks_room = false;
    claim *held =
        claim_new(&(claim_options){options->directory, options->replace, job, UNKNOWN, NULL},
                  &lacks_room, err);
    if (!held) {
        return lacks_room ? run_unrecorded(options, err) : result;
    }
    text_list command = launcher_command(options, job, claim_directory(held));
    supervisor *running =
        supervisor_start(&(supervisor_options){&command, NULL, NULL, -1, false, options->spare_fd},
                         &result.failure_status, err);
    bool is_ours = false;
    if (running) {
        result = (recording_result){.directory = text_copy(claim_directory(held))};
        result.wait_status = supervisor_wait(running).status;
        supervisor_finish(running);
        is_ours = is_still_ours(&NO_JOB_PLACE, held);
        result.closes_job = claim_has_streams(held);
    }
    if (result.closes_job) {
        claim_tidy(held);
    } else {
        claim_withdraw(held);
    }
    if (is_ours && !result.closes_job) {
        log_line("warning: no rank was recorded in %s%s", result.directory,
                 result.wait_status ? "" : ". Check that the ranks' nodes share this directory");
    }
    text_list_free(&command);
    claim_free(held);
    return result;
}

/* A launcher told to change directory or environment may find a program that we cannot. */
static bool launcher_may_know_better(const text_list *launcher)
{
    for (size_t i = 1; i < launcher->count; i++) {
        const char *word = launcher->items[i];
        if (strstr(word, "dir") || strstr(word, "path") || strstr(word, "PATH") ||
            text_ends_with(word, "-wd") || text_equal(word, "-D")) {
            return true;
        }
    }
    return false;
}

recording_result recording_run(const recording_options *options, error *err)
{
    const char *program = options->command.items[0];
    if (!launcher_may_know_better(&options->launcher) && !shell_can_run(program)) {
        return (recording_result){.failure_status = supervisor_explain_exec(program, err)};
    }
    if (options->launcher.count) {
        return record_through_launcher(options, err);
    }
    host node;
    host_read(&node);
    recording_result result = record_here(options, &node, err);
    host_free(&node);
    return result;
}
