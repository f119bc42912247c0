#include "cli/record.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/shell.h"
#include "base/unicode.h"
#include "cli/commands.h"
#include "cli/studying.h"
#include "profile/group.h"

enum { SIGNAL_STATUS_BASE = 128 };

static const syntax SYNTAX = {
    .command = "record",
    .usage = "[OPTIONS] -- PROGRAM [ARGUMENTS]",
    .about = "Runs a program, unchanged, and writes an experiment directory for\n"
             "'loopscope report'. Ends with the program's own status or signal.",
    .examples = "  loopscope record -- ./app input.txt\n"
                "  mpirun -n 4 loopscope record -o exp -- ./app\n"
                "  loopscope record -o exp --launcher 'srun -n 64' -- ./app\n"
                "  loopscope record -- mpirun -n 4 ./app        (on one node)\n"
                "  loopscope record --repeat 5 -o before -- ./app\n",
    .options = RECORD_OPTIONS,
    .inherited = {STUDY_OPTIONS},
    .takes_program = true,
};

/* Each line is a whole command, so any of them can be pasted. One write keeps them together. */
void record_print_closing(const char *directory, const text_list *commands)
{
    char *printable = unicode_printable(directory);
    char *self = shell_quote(program_invocation_name);
    char *block = text_format("\nYour experiment path is %s\n\n", printable);
    for (size_t i = 0; i < commands->count; i++) {
        text_append(&block, "  %s %s\n", self, commands->items[i]);
    }
    file_write_all(STDERR_FILENO, block, strlen(block));
    free(block);
    free(self);
    free(printable);
}

static void print_closing(const char *directory)
{
    static const char *const views[] = {"functions", "loops"};
    char *path = text_format("%s%s", directory[0] == '-' ? "./" : "", directory);
    char *quoted = shell_quote(path);
    text_list commands = {0};
    for (size_t shown = 0; shown < 2; shown++) {
        for (size_t level = 0; level < LEVEL_COUNT; level++) {
            text_list_take(&commands, text_format("report %s --view %s --by %s", quoted,
                                                  views[shown], GROUP_LEVEL_NAMES[level]));
        }
    }
    record_print_closing(directory, &commands);
    text_list_free(&commands);
    free(quoted);
    free(path);
}

static int end_like(int wait_status)
{
    if (!WIFSIGNALED(wait_status)) {
        return WEXITSTATUS(wait_status);
    }
    /* A core of ours would take the place of the program's. A handler behind a pipe ignores the
     * limit, but not the second call. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
    int number = WTERMSIG(wait_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    kill(getpid(), number);
    return SIGNAL_STATUS_BASE + number;
}

int record_end(const recording_result *result)
{
    return result->failure_status ? result->failure_status : end_like(result->wait_status);
}

static int record_study(const syntax *rules, study_settings *settings, study_showing showing)
{
    study_settings_complete(settings);
    settings->plan.repeat = settings->plan.repeat ? settings->plan.repeat : 1;
    char *fault = studying_find_fault(&settings->plan);
    if (fault) {
        options_complain(rules, fault);
        free(fault);
        return STATUS_NOT_LAUNCHED;
    }
    return studying_run(settings, showing);
}

static bool prepare_single_run(const syntax *rules, study_settings *settings)
{
    if (text_list_contains(&settings->given, "--timeout") || settings->plan.resume ||
        text_list_contains(&settings->given, "--warmup")) {
        options_complain(rules, "--timeout, --warmup and --resume go with --repeat");
        return false;
    }
    /* Not every launcher passes variables on to other nodes, so each rank sets them again. */
    if (settings->record.launcher.count) {
        record_options_pass_on(&settings->record);
    }
    for (size_t i = 0; i < settings->plan.environment.count; i++) {
        const char *variable = settings->plan.environment.items[i];
        char *name = text_copy_span(variable, strcspn(variable, "="));
        setenv(name, variable + strlen(name) + 1, 1);
        text_list_take(&settings->record.rank_command, text_format("--env=%s", variable));
        free(name);
    }
    return true;
}

recording_result record_once(const syntax *rules, study_settings *settings)
{
    if (!prepare_single_run(rules, settings)) {
        return (recording_result){.failure_status = STATUS_NOT_LAUNCHED};
    }
    error err = {0};
    recording_result result = recording_run(&settings->record, &err);
    if (result.failure_status) {
        log_line("%s", err.message);
    }
    error_clear(&err);
    return result;
}

int record_with(const syntax *rules, char *const *words,
                void (*before_closing)(const char *directory, bool is_quiet))
{
    study_settings settings;
    options_outcome parsed = study_settings_read(rules, STUDY_REPEAT, words, &settings);
    recording_result result = {.failure_status =
                                   parsed == OPTIONS_HELP_SHOWN ? 0 : STATUS_NOT_LAUNCHED};
    if (parsed == OPTIONS_READ && (settings.plan.repeat || settings.plan.variants.count)) {
        result.failure_status =
            record_study(rules, &settings, before_closing ? SHOW_ON_STDERR : SHOW_NOTHING);
    } else if (parsed == OPTIONS_READ) {
        result = record_once(rules, &settings);
    }
    if (result.closes_job && before_closing) {
        before_closing(result.directory, settings.record.is_quiet);
    }
    if (result.closes_job && !settings.record.is_quiet) {
        print_closing(result.directory);
    }
    free(result.directory);
    study_settings_free(&settings);
    return record_end(&result);
}

int command_record(char *const *words)
{
    return record_with(&SYNTAX, words, NULL);
}
