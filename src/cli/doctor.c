#include <signal.h>

#include "base/log.h"
#include "base/shell.h"
#include "cli/commands.h"
#include "cli/doctor/checkup.h"
#include "cli/doctor/trial.h"
#include "cli/viewing.h"

typedef struct {
    viewing common;
    const char *launcher;
} doctor_settings;

static bool set_launcher(void *settings, const char *value, error *err)
{
    text_list words = {0};
    bool is_command = shell_split(value, &words) && words.count > 0;
    text_list_free(&words);
    ((doctor_settings *)settings)->launcher = value;
    return is_command || error_set(err, "expected a command such as 'mpirun -n 2'");
}

static bool spin(void *settings, const char *value, error *err)
{
    (void)settings, (void)value, (void)err;
    trial_spin();
}

static const option OPTIONS[] = {
    {"--launcher", NULL, "'COMMAND'", "Also record ranks under this launcher", set_launcher},
    OUTPUT_OPTIONS,
    {TRIAL_SPIN_OPTION, NULL, NULL, NULL, spin},
    {0},
};

static const syntax SYNTAX = {
    .command = "doctor",
    .usage = "[OPTIONS]",
    .about = "Tries the engines, events, limits, optional tools and launchers of this machine,\n"
             "and gives the remedy for each problem. Run it where the program will run.\n"
             "Exits with 1 if nothing can be recorded.",
    .examples = "  loopscope doctor\n"
                "  srun -n 1 loopscope doctor                   (on a compute node)\n"
                "  loopscope doctor --launcher 'mpirun -n 2'\n"
                "  loopscope doctor --format json -o node.json\n",
    .options = OPTIONS,
};

static int run_doctor(const doctor_settings *settings)
{
    signal(SIGCHLD, SIG_DFL); /* where it is ignored, no trial could be waited for */
    bool can_record = false;
    page *sheet = checkup_run(settings->launcher, &can_record);
    error err = {0};
    bool is_written = viewing_write_page(&settings->common, sheet, &err);
    if (!is_written) {
        log_line("%s", err.message);
    }
    error_clear(&err);
    page_free(sheet);
    return is_written && can_record ? 0 : STATUS_FAILURE;
}

int command_doctor(char *const *words)
{
    doctor_settings settings = {.common.wanted = &TEXT_FORMAT};
    text_list operands = {0};
    options_outcome parsed = options_parse(&SYNTAX, words, &settings, &operands);
    if (parsed == OPTIONS_READ && operands.count) {
        options_complain(&SYNTAX, "doctor takes no program or experiment");
        parsed = OPTIONS_WRONG;
    }
    text_list_free(&operands);
    return parsed == OPTIONS_READ    ? run_doctor(&settings)
           : parsed == OPTIONS_WRONG ? STATUS_USAGE
                                     : 0;
}
