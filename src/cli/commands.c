#include "cli/commands.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"
#include "cli/options.h"

static const struct {
    const char *name;
    const char *job;
    int (*run)(char *const *words);
} COMMANDS[] = {
    {"record", "Run a program and write an experiment directory", command_record},
    {"run", "Record, then print the summary and write an HTML report", command_run},
    {"report", "Show where the time of an experiment went", command_report},
    {"explain", "Say why the hot loops are slow, and what to change", command_explain},
    {"count", "Run the program again, and count the iterations of its hot loops", command_count},
    {"scale", "Run at several thread and rank counts, and find what holds it back", command_scale},
    {"compare", "Say what changed between two experiments or studies", command_compare},
    {"tune", "Search compilers and flags, and check the results", command_tune},
    {"doctor", "Say what this machine allows, and how to mend what it does not", command_doctor},
    {"calibrate", "Measure this machine's limits for the roofline", command_calibrate},
    {"lprof", "MAQAO's spelling of record and report", command_lprof},
    {"cqa", "MAQAO's spelling of explain", command_cqa},
    {"oneview", "MAQAO's spelling of run, scale and compare", command_oneview},
};

static void print_help(FILE *file)
{
    fputs("Usage: loopscope COMMAND [OPTIONS]\n\n"
          "Shows which loops of a program take the time, on which rank and thread.\n\n"
          "Commands:\n",
          file);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        fprintf(file, "  %-11s%s\n", COMMANDS[i].name, COMMANDS[i].job);
    }
    fputs("\nExamples:\n"
          "  loopscope run -- ./app input.txt\n"
          "  mpirun -n 4 loopscope record -o exp -- ./app\n"
          "  loopscope report exp --view loops --by process\n"
          "  loopscope explain exp\n\n"
          "'loopscope COMMAND --help' lists a command's options, and 'loopscope --version'\n"
          "gives the version.\n",
          file);
}

/* If stderr is closed, the next file opened would take its number, and our messages with it.
 * The stand-ins close again at the program's exec. */
static void guard_standard_descriptors(void)
{
    int fd = -1;
    do {
        fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    } while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0) {
        close(fd);
    }
}

static int refuse_command(const char *word)
{
    if (command_instead_of(word)) {
        log_line("MAQAO's '%s' is not translated. The nearest native command is 'loopscope %s'",
                 word, command_instead_of(word));
        return STATUS_USAGE;
    }
    text_list names = {0};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        text_list_add(&names, COMMANDS[i].name);
    }
    error err = {0};
    size_t index = 0;
    options_choose(word, &names, &index, &err);
    log_line("unknown command '%s': %s%s See 'loopscope --help'", word, err.message,
             text_ends_with(err.message, "?") ? "" : ".");
    error_clear(&err);
    text_list_free(&names);
    return STATUS_USAGE;
}

int command_main(char *const *arguments)
{
    guard_standard_descriptors();
    const char *word = arguments[0] ? arguments[1] : NULL;
    if (!word) {
        print_help(stderr);
        return STATUS_USAGE;
    }
    if (text_equal(word, "--help") || text_equal(word, "-h") || text_equal(word, "help")) {
        print_help(stdout);
        return 0;
    }
    if (text_equal(word, "--version")) {
        puts("loopscope " LOOPSCOPE_VERSION);
        return 0;
    }
    word = text_equal(word, "OV") ? "oneview" : word;
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        if (text_equal(word, COMMANDS[i].name)) {
            return COMMANDS[i].run(arguments + 2);
        }
    }
    return refuse_command(word);
}
