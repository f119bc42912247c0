/* The forms that run a program. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/shell.h"
#include "cli/commands.h"
#include "cli/maqao/forms.h"
#include "cli/maqao/layout.h"
#include "cli/record.h"
#include "cli/studying.h"
#include "machine/launcher.h"
#include "study/folder.h"

static bool is_among_ranks(void)
{
    job_place place = launcher_find_place(environ, getpid());
    return place.rank != UNKNOWN && place.ranks != 1;
}

/* Ranks can agree only on a native name, for which this gives NULL. */
static char *choose_directory(const translation *made)
{
    if (made->experiment || is_among_ranks()) {
        return text_copy(made->experiment);
    }
    return layout_make_dated(made->form == FORM_RECORD ? "maqao_lprof" : "maqao");
}

static bool share_directory(const launch_list *launches)
{
    for (size_t i = 1; i < launches->count; i++) {
        if (!text_equal(launches->items[i].directory, launches->items[0].directory)) {
            return false;
        }
    }
    return true;
}

/* `*output` stays the place that it was. */
static bool move_to(const char *run_directory, char **output, error *err)
{
    if (*output) {
        char *absolute = file_absolute_path(*output);
        free(*output);
        *output = absolute;
    }
    return (chdir(run_directory) == 0 && setenv("PWD", run_directory, 1) == 0) ||
           error_set_errno(err, "cannot run in %s", run_directory);
}

static void add_variants(const launch_list *launches, study_plan *plan)
{
    bool is_in_place = share_directory(launches);
    for (size_t i = 0; launches->count > 1 && i < launches->count; i++) {
        const maqao_launch *launch = &launches->items[i];
        study_variant variant = {.name = launch->name, .is_point = plan->kind == STUDY_SCALE};
        if (variant.is_point) {
            variant.threads = launch->threads;
            variant.ranks = launch->ranks;
        }
        if (launch->directory && !is_in_place) {
            text_list_add(&variant.command, "env");
            text_list_take(&variant.command, text_format("--chdir=%s", launch->directory));
            text_list_take(&variant.command, text_format("PWD=%s", launch->directory));
        }
        text_list_add_all(&variant.command, &launch->command);
        text_list_add_all(&variant.launcher, &launch->launcher);
        text_list_add_all(&variant.environment, &launch->environment);
        ARRAY_PUSH(&plan->variants, variant);
    }
}

/* Before anything is replaced. Returns the status of a failure, or 0. */
static int check_start(const launch_list *launches, error *err)
{
    const maqao_launch *first = &launches->items[0];
    const char *name = (first->launcher.count ? &first->launcher : &first->command)->items[0];
    bool is_known = !first->directory || share_directory(launches);
    for (size_t i = 0; i < first->environment.count; i++) {
        is_known &= !text_starts_with(first->environment.items[i], "PATH=");
    }
    return !is_known || shell_can_run(name) ? 0 : supervisor_explain_exec(name, err);
}

static bool wants_text(const translation *made)
{
    return text_equal(request_value(&made->request, KEY_REPORT_FORMAT), "text");
}

static void print_closing(const char *directory)
{
    static const char *const TABLES[] = {"-df", "-dl"};
    static const char *const LEVELS[] = {"", " -dn", " -dp", " -dt"};
    char *quoted = shell_quote(directory);
    text_list commands = {0};
    for (size_t shown = 0; shown < COUNT_OF(TABLES); shown++) {
        for (size_t level = 0; level < COUNT_OF(LEVELS); level++) {
            text_list_take(&commands,
                           text_format("lprof %s%s xp=%s", TABLES[shown], LEVELS[level], quoted));
        }
    }
    record_print_closing(directory, &commands);
    text_list_free(&commands);
    free(quoted);
}

static void lay_out(const translation *made, const char *directory, size_t runs)
{
    const maqao_launch *first = &made->launches.items[0];
    layout_set_runs(directory, runs);
    layout_copy_report(directory, first->executable ? first->executable : first->command.items[0]);
}

static int run_once(const translation *made, const syntax *rules, study_settings *settings)
{
    /* The recording closes standard output. */
    int output = wants_text(made) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    settings->record.spare_fd = output > 0 ? output : 0;
    recording_result result = record_once(rules, settings);
    if (result.closes_job && made->form == FORM_ONE_RUN) {
        run_summarise(result.directory, settings->record.is_quiet);
        lay_out(made, result.directory, 1);
    }
    if (result.closes_job && output >= 0 && dup2(output, STDOUT_FILENO) >= 0) {
        command_report((char *[]){(char[]){"--"}, result.directory, NULL});
    }
    if (result.closes_job && !settings->record.is_quiet) {
        print_closing(result.directory);
    }
    if (output >= 0) {
        close(output);
    }
    free(result.directory);
    return record_end(&result);
}

static int run_study(const translation *made, const syntax *rules, study_settings *settings)
{
    study_plan *plan = &settings->plan;
    plan->is_weak = text_equal(request_value(&made->request, KEY_SCALABILITY), "weak");
    add_variants(&made->launches, plan);
    study_settings_complete(settings);
    char *fault = studying_find_fault(plan);
    if (fault) {
        options_complain(rules, fault);
        free(fault);
        return made->form == FORM_SCALING ? STATUS_USAGE : STATUS_NOT_LAUNCHED;
    }
    bool is_on_stdout = made->form == FORM_SCALING || wants_text(made);
    int status = studying_run(settings, is_on_stdout ? SHOW_ON_STDOUT : SHOW_ON_STDERR);
    study *saved = plan->directory ? study_read(plan->directory, NULL) : NULL;
    char *fingerprint = plan_fingerprint(plan);
    if (saved && text_equal(saved->plan, fingerprint)) {
        lay_out(made, plan->directory, saved->runs.count);
    }
    free(fingerprint);
    study_free(saved);
    return status;
}

/* Returns the status of a failure, or 0. */
static int prepare(const translation *made, const study_settings *settings, char **directory,
                   error *err)
{
    const char *run_directory = made->launches.items[0].directory;
    if (run_directory && share_directory(&made->launches) &&
        !move_to(run_directory, directory, err)) {
        return STATUS_NOT_LAUNCHED;
    }
    int status = check_start(&made->launches, err);
    if (status != 0 || settings->plan.repeat || !*directory || is_among_ranks() ||
        !study_exists(*directory)) {
        return status;
    }
    /* A native single run never takes the place of a study. */
    if (!settings->record.replace) {
        error_set(err, "%s holds a study. Add --replace, or choose another xp=", *directory);
    } else if (folder_yield(*directory, err)) {
        layout_set_runs(*directory, 0);
        return 0;
    }
    return STATUS_NOT_LAUNCHED;
}

int form_run(const translation *made, const char *command)
{
    const syntax rules = {command, .options = RECORD_OPTIONS, .inherited = {STUDY_OPTIONS},
                          .takes_program = true};
    study_settings settings;
    int status = STATUS_NOT_LAUNCHED;
    if (study_settings_read(&rules, made->form == FORM_SCALING ? STUDY_SCALE : STUDY_REPEAT,
                            made->words.items, &settings) == OPTIONS_READ) {
        error err = {0};
        char *directory = choose_directory(made);
        status = prepare(made, &settings, &directory, &err);
        settings.record.directory = text_pool_take(&settings.texts, directory);
        if (status != 0) {
            log_line("%s", err.message);
        } else {
            status = (settings.plan.repeat ? run_study : run_once)(made, &rules, &settings);
        }
        if (!made->experiment && settings.record.directory) {
            rmdir(settings.record.directory); /* if it stayed empty */
        }
        error_clear(&err);
    }
    study_settings_free(&settings);
    return status;
}
