#include "cli/studying.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/shell.h"
#include "cli/commands.h"
#include "cli/html_report.h"
#include "cli/terminal.h"
#include "cli/user_categories.h"
#include "collect/engines/choice.h"
#include "machine/launcher.h"
#include "study/conduct.h"
#include "study/folder.h"

enum { USUAL_REPEATS = 3, SIGNAL_STATUS_BASE = 128 };

static bool all_set(const study_plan *plan, const count_list *counts, bool of_ranks)
{
    bool is_set = plan->variants.count > 0;
    for (size_t i = 0; i < plan->variants.count; i++) {
        is_set &= (of_ranks ? plan->variants.items[i].ranks : plan->variants.items[i].threads) > 0;
    }
    return is_set || counts->count;
}

static bool any_sets_ranks(const study_plan *plan)
{
    bool is_set = plan->ranks.count > 0;
    for (size_t i = 0; i < plan->variants.count; i++) {
        is_set |= plan->variants.items[i].ranks > 0 && !plan->variants.items[i].is_point;
    }
    return is_set;
}

char *studying_find_fault(const study_plan *plan)
{
    job_place place = launcher_find_place(environ, getpid());
    const char *program = plan->command.count ? plan->command.items[0] : "";
    if (place.ranks > 1 && !plan->launcher.count && launcher_role_of(program) != PROGRAM_LAUNCHER) {
        return text_copy(
            "a study starts the launcher itself, once for each run. Run loopscope on its "
            "own, with --launcher 'mpirun -n 4'");
    }
    if (any_sets_ranks(plan) && !plan_mentions(plan, "{ranks}")) {
        return text_copy("the ranks need a launcher that takes their number, as in --launcher "
                         "'mpirun -n {ranks}'");
    }
    if (plan_mentions(plan, "{ranks}") && !all_set(plan, &plan->ranks, true)) {
        return text_copy("{ranks} has no value; give it with 'loopscope scale --ranks LIST'");
    }
    if (plan_mentions(plan, "{threads}") && !all_set(plan, &plan->threads, false)) {
        return text_copy("{threads} has no value; give it with 'loopscope scale --threads LIST'");
    }
    if (plan->kind != STUDY_TUNE && conduct_count_sweep(plan) > STUDY_MOST_RUNS) {
        return text_format("that makes %zu runs, and a study holds at most %d",
                           conduct_count_sweep(plan), STUDY_MOST_RUNS);
    }
    return NULL;
}

static bool show(study_settings *settings, const study *saved, study_showing showing)
{
    error err = {0};
    viewing *shown = &settings->shown;
    study_view_options options = viewing_study_options(shown, 0);
    page *sheet = user_categories_read(&shown->report.categories, &err)
                      ? study_views_show(STUDY_VIEWS[saved->kind], saved, &options, &err)
                      : NULL;
    bool is_shown = sheet;
    if (sheet && showing == SHOW_ON_STDERR) {
        render_target target = terminal_target(stderr);
        TEXT_FORMAT.page(sheet, &target);
    } else if (sheet && shown->wanted == &HTML_FORMAT) {
        is_shown = html_report_of_study(shown, saved, STUDY_VIEWS[saved->kind], &err);
    } else if (sheet) {
        is_shown = viewing_write_page(shown, sheet, &err);
    }
    if (!is_shown) {
        log_line("%s", err.message);
    }
    if (sheet) {
        html_report_keep_study(shown, saved, settings->record.is_quiet);
    }
    page_free(sheet);
    error_clear(&err);
    return is_shown;
}

static int first_failure(const study *saved)
{
    for (size_t i = 0; i < saved->runs.count; i++) {
        const study_run *run = &saved->runs.items[i];
        if (run->status != OUTCOME_OK) {
            return run->exit_status ? run->exit_status : STATUS_FAILURE;
        }
    }
    return 0;
}

static int close_study(study_settings *settings, runner *work, study_showing showing)
{
    const study *saved = work->saved;
    bool is_shown = showing == SHOW_NOTHING || show(settings, saved, showing);
    char *self = shell_quote(program_invocation_name);
    char *path = shell_quote(saved->directory);
    runner_say(work, "the study is in %s. To see it: %s report %s%s", saved->directory, self,
               saved->directory[0] == '-' ? "./" : "", path);
    free(path);
    free(self);
    if (saved->kind == STUDY_TUNE && saved->best == NO_INDEX) {
        const study_configuration *baseline = &saved->configurations.items[0];
        log_line("the baseline, %s, failed (%s: %s), so there is nothing to compare with",
                 baseline->name, OUTCOME_NAMES[baseline->status],
                 baseline->note ? baseline->note : "no runs");
        return STATUS_FAILURE;
    }
    return saved->kind == STUDY_REPEAT ? first_failure(saved) : is_shown ? 0 : STATUS_FAILURE;
}

static void warn_of_piped_input(void)
{
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    struct stat status;
    if (fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) && poll(&input, 1, 0) > 0 &&
        (input.revents & POLLIN)) {
        log_line("warning: a pipe cannot feed several runs, so they get no input; redirect a file "
                 "instead");
    }
}

/* The runs are quiet, and each makes its own choice, perhaps on another node. */
static void tell_of_fallback(const study_settings *settings)
{
    if (settings->plan.is_quiet || settings->record.wanted.engine != ENGINE_AUTO) {
        return;
    }
    char *reason = NULL;
    error err = {0};
    engine_choose(ENGINE_AUTO, &reason, &err);
    if (reason) {
        log_line("on this node, %s", reason);
    }
    free(reason);
    error_clear(&err);
}

int studying_run(study_settings *settings, study_showing showing)
{
    const study_plan *plan = &settings->plan;
    runner work;
    warn_of_piped_input();
    if (runner_open(&work, plan) && !work.saved->is_finished) {
        tell_of_fallback(settings);
        (plan->kind == STUDY_TUNE ? conduct_tuning : conduct_sweep)(&work);
        work.saved->is_finished = !runner_has_stopped(&work);
        runner_save(&work);
    }
    int status = 0;
    int interruption = work.interruption;
    if (interruption) {
        char *path = shell_quote(work.saved->directory);
        log_line("interrupted. To go on, give the same command with -o %s%s", path,
                 plan->replace ? ", and without --replace" : "");
        free(path);
    } else if (work.fault.message) {
        log_line("%s", work.fault.message);
        if (work.launch_status && work.saved) {
            folder_discard(work.saved);
        }
        status = plan->kind != STUDY_REPEAT ? STATUS_FAILURE
                 : work.launch_status       ? work.launch_status
                                            : STATUS_NOT_LAUNCHED;
    } else {
        status = close_study(settings, &work, showing);
    }
    runner_close(&work);
    if (interruption) {
        raise(interruption);
    }
    return interruption ? SIGNAL_STATUS_BASE + interruption : status;
}

int studying_command(const syntax *rules, study_kind kind, char *const *words,
                     char *(*prepare)(study_settings *settings))
{
    study_settings settings;
    options_outcome parsed = study_settings_read(rules, kind, words, &settings);
    int status = parsed == OPTIONS_HELP_SHOWN ? 0 : STATUS_USAGE;
    if (parsed == OPTIONS_READ) {
        study_settings_complete(&settings);
        settings.plan.repeat = settings.plan.repeat ? settings.plan.repeat : USUAL_REPEATS;
        char *fault = prepare(&settings);
        fault = fault ? fault : studying_find_fault(&settings.plan);
        if (fault) {
            options_complain(rules, fault);
        } else {
            status = studying_run(&settings, SHOW_ON_STDOUT);
        }
        free(fault);
    }
    study_settings_free(&settings);
    return status;
}
