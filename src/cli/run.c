#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/html_report.h"
#include "cli/record.h"
#include "cli/study_settings.h"
#include "cli/terminal.h"
#include "cli/user_categories.h"

static const syntax SYNTAX = {
    .command = "run",
    .usage = "[OPTIONS] -- PROGRAM [ARGUMENTS]",
    .about = "Records a program, prints the summary on standard error, and writes\n"
             "DIR/report.html. Ends with the program's own status or signal.",
    .examples = "  loopscope run -- ./app input.txt\n"
                "  mpirun -n 4 loopscope run -o exp -- ./app\n",
    .options = RECORD_OPTIONS,
    .inherited = {STUDY_OPTIONS},
    .takes_program = true,
};

/* Standard output is the program's alone. */
static void write_summary(const char *directory, bool is_quiet)
{
    error err = {0};
    profile *loaded =
        profile_load(&(profile_options){.directory = directory, .wants_timeline = true}, &err);
    report_options options = {0};
    bool has_rules = loaded && user_categories_read(&options.categories, &err);
    report *made = has_rules ? report_new(loaded, &options, &err) : NULL;
    if (made) {
        render_target target = terminal_target(stderr);
        setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
        fputc('\n', stderr);
        summary verdict = summary_make(made);
        TEXT_FORMAT.summary(made, &verdict, &target);
        fputs(is_quiet ? "" : "\n", stderr);
        fflush(stderr);
        html_report_keep_run(made, &verdict, is_quiet);
        fflush(stderr);
        summary_free(&verdict);
    } else {
        log_line("%s", err.message);
    }
    report_free(made);
    category_table_free(&options.categories);
    profile_free(loaded);
    error_clear(&err);
}

/* In a child, so that nothing that befalls the summary can change the job's exit status, and so
 * that Ctrl-C stops a long one. */
void run_summarise(const char *directory, bool is_quiet)
{
    pid_t child = fork();
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        /* A page that is too large, or a log that nobody reads, is then a plain failure. */
        signal(SIGXFSZ, SIG_IGN);
        signal(SIGPIPE, SIG_IGN);
        sigprocmask(SIG_SETMASK, &none, NULL);
        write_summary(directory, is_quiet);
        _exit(0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) {
        log_line("the summary or the page was cut short; the experiment itself is whole");
    }
}

int command_run(char *const *words)
{
    return record_with(&SYNTAX, words, run_summarise);
}
