#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/shell.h"
#include "cli/commands.h"
#include "cli/record.h"
#include "count/counting_run.h"
#include "machine/proc.h"

enum { USUAL_LOOPS = 20 };

static bool set_top(void *settings, const char *value, error *err)
{
    uint64_t top = 0;
    bool is_number = text_to_unsigned(value, &top);
    ((counting_options *)settings)->top = top ? top : SIZE_MAX;
    return is_number || error_set(err, "expected a number of loops, or 0 for all");
}

static bool add_loop(void *settings, const char *value, error *err)
{
    (void)err;
    text_list_add(&((counting_options *)settings)->loops, value);
    return true;
}

static bool set_launcher(void *settings, const char *value, error *err)
{
    text_list *launcher = &((counting_options *)settings)->launcher;
    text_list_free(launcher);
    return (shell_split(value, launcher) && launcher->count > 0) ||
           error_set(err, "expected a command such as 'mpirun -n 4'");
}

static bool set_quiet(void *settings, const char *value, error *err)
{
    (void)value, (void)err;
    ((counting_options *)settings)->is_quiet = true;
    return true;
}

static bool set_job(void *settings, const char *value, error *err)
{
    return text_to_unsigned(value, &((counting_options *)settings)->job) ||
           error_set(err, "expected the number that --launcher passes on");
}

static const option OPTIONS[] = {
    {"--top", NULL, "N", "The functions of the N hottest loops; default 20, 0 for all", set_top},
    {"--loop", NULL, "ID", "Only the function of this loop; may be repeated", add_loop},
    {"--launcher", NULL, "'COMMAND'", "Start one counter per rank under this launcher",
     set_launcher},
    {"--quiet", "-q", NULL, "Print only warnings and errors", set_quiet},
    {"--job", NULL, "TOKEN", NULL, set_job},
    {0},
};

static const syntax SYNTAX = {
    .command = "count",
    .usage = "DIR [OPTIONS] -- PROGRAM [ARGUMENTS]",
    .about = "Runs the program of an experiment once more, counts the iterations of its hot\n"
             "loops exactly, and stores them there for 'loopscope explain'. The program must\n"
             "do the same work as in the recording, and is slower. For x86-64 only.\n"
             "Ends with the program's own status or signal.",
    .examples = "  loopscope record -o exp -- ./app input.txt\n"
                "  loopscope count exp -- ./app input.txt\n"
                "  loopscope count exp --loop lqp-527a5d -- ./app input.txt\n"
                "  mpirun -n 4 loopscope count exp4 -- ./app\n"
                "  loopscope count exp4 --launcher 'srun -n 4' -- ./app\n",
    .options = OPTIONS,
};

/* The directory may stand among the options, so only `--` starts the program. */
static options_outcome read_words(char *const *words, counting_options *options,
                                  text_list *operands)
{
    ARRAY(char *) ours = {0};
    for (; *words && !text_equal(*words, "--"); words++) {
        ARRAY_PUSH(&ours, *words);
    }
    ARRAY_PUSH(&ours, NULL);
    while (*words && *++words) {
        text_list_add(&options->command, *words);
    }
    options_outcome parsed = options_parse(&SYNTAX, ours.items, options, operands);
    ARRAY_FREE(&ours);
    if (parsed == OPTIONS_READ && operands->count != 1) {
        options_complain(&SYNTAX, "give one experiment, then -- and the program");
        return OPTIONS_WRONG;
    }
    return parsed;
}

static void pass_on(counting_options *options, const char *directory)
{
    text_list *words = &options->rank_command;
    char *self = proc_is_usable() ? proc_program(getpid()) : NULL;
    text_list_take(words, self ? self : text_copy(program_invocation_name));
    text_list_add(words, "count");
    text_list_take(words, file_absolute_path(directory));
    text_list_take(words, text_format("--top=%zu", options->top));
    for (size_t i = 0; i < options->loops.count; i++) {
        text_list_take(words, text_format("--loop=%s", options->loops.items[i]));
    }
    if (options->is_quiet) {
        text_list_add(words, "--quiet");
    }
}

static void ask_for_program(const profile *loaded)
{
    char *line = shell_join(loaded->command.items, loaded->command.count);
    size_t ranks = loaded->recorders.count;
    char *where = ranks > 1 ? text_format(" on %zu ranks", ranks) : text_copy("");
    log_line("give the program after --, since nothing is ever run from an experiment. %s says "
             "that it recorded%s: %s",
             loaded->directory, where, line);
    free(where);
    free(line);
}

static recording_result count_in(const char *directory, counting_options *options)
{
    error err = {0};
    recording_result result = {.failure_status = STATUS_NOT_LAUNCHED};
    profile *loaded = profile_load(&(profile_options){.directory = directory}, &err);
    if (loaded && options->command.count == 0) {
        ask_for_program(loaded);
        result.failure_status = STATUS_USAGE;
    } else if (loaded) {
        pass_on(options, directory);
        result = counting_run(loaded, options, &err);
    }
    if (result.failure_status && err.message) {
        log_line("%s", err.message);
    }
    profile_free(loaded);
    error_clear(&err);
    return result;
}

int command_count(char *const *words)
{
    counting_options options = {.top = USUAL_LOOPS};
    text_list operands = {0};
    options_outcome parsed = read_words(words, &options, &operands);
    recording_result result = {.failure_status = parsed == OPTIONS_WRONG ? STATUS_USAGE : 0};
    if (parsed == OPTIONS_READ) {
        result = count_in(operands.items[0], &options);
    }
    text_list_free(&operands);
    text_list_free(&options.command);
    text_list_free(&options.loops);
    text_list_free(&options.launcher);
    text_list_free(&options.rank_command);
    return record_end(&result);
}
