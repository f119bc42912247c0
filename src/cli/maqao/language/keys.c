#include "cli/maqao/language/keys.h"

#include <string.h>

#include "base/memory.h"
#include "base/shell.h"
#include "cli/options.h"

enum { LARGEST_COUNT = (1 << 24) - 1 };

enum {
    PER_RUN = FORMS_OF_REPORTS | FORM_LISTED_RUN,
    PER_LAUNCH = FORMS_THAT_RUN | FORM_LISTED_RUN,
    WITH_OUTPUT = FORM_TABLES | FORM_LOOPS,
};

static const struct {
    const char *name;
    const char *native_command;
} FORMS[] = {
    {"lprof -- PROGRAM", "record"},
    {"lprof -df and -dl", "report"},
    {"cqa", "explain"},
    {"oneview -R1", "run"},
    {"oneview -S1", "record --repeat N"},
    {"oneview -WS", "scale"},
    {"oneview --compare-reports", "compare"},
    {"an entry of multiruns_params", "scale --config FILE.yaml"},
};

const char *form_name(maqao_form form)
{
    return FORMS[__builtin_ctz(form)].name;
}

const char *form_native_command(maqao_form form)
{
    return FORMS[__builtin_ctz(form)].native_command;
}

const maqao_key KEYS[KEY_COUNT] = {
    [KEY_ONE_REPORT] = {"R1", FORMS_OF_ONEVIEW, .help = "Profile one run, and write its report"},
    [KEY_CREATE_REPORT] = {"create-report", FORMS_OF_ONEVIEW, TAKES_CHOICE, "one",
                           "The same as -R1", .values = "one"},
    [KEY_SCALABILITY] = {"with-scalability WS", FORM_SCALING, TAKES_CHOICE, "KIND",
                         "Add the runs of --multiruns-params, and show the\n"
                         "scaling: strong (default) or weak",
                         "strong weak on=strong true=strong off=false false", .implied = "strong"},
    [KEY_RUNS] = {"multiruns-params", FORMS_OF_REPORTS, TAKES_TEXT, "'TABLE'",
                  .help = "More runs, each with the keys that differ"},
    [KEY_STABILITY] = {"S1", FORMS_OF_STUDIES, .help = "Repeat the run, and show the spread"},
    [KEY_REPETITIONS] = {"repetitions", FORMS_OF_STUDIES, TAKES_COUNT, "N",
                         .help = "Of each run; default 11 with -S1, else 1"},
    [KEY_COMPARE] = {"compare-reports", FORM_COMPARISON,
                     .help = "Compare the first of --inputs with each other one"},
    [KEY_INPUTS] = {"inputs", FORM_COMPARISON, TAKES_LIST, "DIR,DIR", .help = "What to compare"},
    [KEY_CONFIG] = {"config c", FORMS_OF_ONEVIEW, TAKES_TEXT, "FILE.json",
                    .help = "Keys from a file; the command line prevails"},
    [KEY_EXPERIMENT] = {"experiment-path xp o", FORMS_OF_LPROF | FORMS_OF_ONEVIEW, TAKES_TEXT,
                        "DIR", .help = "The experiment's directory"},
    [KEY_REPLACE] = {"replace", FORM_RECORD | FORMS_OF_ONEVIEW,
                     .help = "Replace the results that are there", .native = "--replace"},
    [KEY_EXECUTABLE] = {"executable binary", PER_RUN, TAKES_TEXT, "FILE",
                        .help = "The program, for <executable>"},
    [KEY_RUN_COMMAND] = {"run-command", PER_RUN, TAKES_TEXT, "'COMMAND'",
                         .help = "As in '<executable> 100 < input'"},
    [KEY_RUN_DIRECTORY] = {"run-directory", PER_RUN, TAKES_TEXT, "DIR",
                           .help = "Run the program there"},
    [KEY_VARIABLE] = {"envv_NAME", PER_LAUNCH, TAKES_TEXT, "VALUE",
                      .help = "Set the variable NAME, and <NAME> in commands"},
    [KEY_VARIABLE_LIST] = {"environment-variables", PER_RUN, .kind = TAKES_TEXT},
    [KEY_RUN_NAME] = {"name base-run-name", PER_RUN, .kind = TAKES_TEXT},
    [KEY_PINNING] = {"pinning-command", PER_RUN, TAKES_TEXT, "'COMMAND'",
                     .help = "Put before the program, as in 'taskset -c 2'"},
    [KEY_MPI_COMMAND] = {"mpi-command", PER_LAUNCH, TAKES_TEXT, "'COMMAND'",
                         .help = "Start one recorder per rank under this launcher"},
    [KEY_PROCESSES] = {"number-processes", PER_LAUNCH, TAKES_COUNT, "N",
                       .help = "For <number_processes>; default 1"},
    [KEY_PROCESSES_PER_NODE] = {"number-processes-per-node ppn", PER_LAUNCH, TAKES_COUNT, "N",
                                .help = "For <number_processes_per_node>"},
    [KEY_NODES] = {"number-nodes", PER_LAUNCH, TAKES_COUNT, "N",
                   .help = "For <number_nodes>; default 1"},
    [KEY_LPROF_OPTIONS] = {"lprof-params", FORMS_OF_REPORTS, TAKES_TEXT, "'OPTIONS'",
                           .help = "Options of lprof, such as those below"},
    [KEY_RATE] = {"sampling-rate", FORMS_THAT_RUN, TAKES_CHOICE, "RATE",
                  "low, medium (default), high or highest: about 50,\n250, 1000 or 2000 Hz",
                  "low=50 medium=250 high=1000 highest=2000", .native = "--rate"},
    [KEY_STACKS] = {"backtrace-mode btm", FORMS_THAT_RUN, TAKES_CHOICE, "MODE",
                    "call or stack for full stacks (default), or off", "call=dwarf stack=dwarf off",
                    .native = "--stacks"},
    [KEY_ENGINE] = {"engine", FORMS_THAT_RUN, TAKES_CHOICE, "ENGINE", "no-perf, perf or auto",
                    "no-perf=ptrace perf auto ptrace", .native = "--engine"},
    [KEY_OS_TIMERS] = {"use-OS-timers", FORMS_THAT_RUN, .help = "The same as engine=no-perf",
                       .values = "ptrace", .native = "--engine"},
    [KEY_DELAY] = {"user-guided ug", FORMS_THAT_RUN, TAKES_SECONDS, "SECONDS",
                   "Start recording this long after the launch", .native = "--delay"},
    [KEY_EVENTS] = {"hardware-counters hwc", FORMS_THAT_RUN, TAKES_LIST, "EVENT[@PERIOD],...",
                    .help = "More columns"},
    [KEY_LIBRARY_LOOPS] = {"library-debug-info ldi", FORMS_THAT_RUN | FORM_TABLES, TAKES_TEXT, "on",
                           "Loops in libraries, which are always found", .implied = "on"},
    [KEY_LIBRARIES] = {"external-libraries", FORMS_OF_REPORTS, .kind = TAKES_LIST},
    [KEY_MUTE] = {"mute", FORMS_THAT_RUN, .help = "Print no progress and no closing commands",
                  .native = "--quiet"},
    [KEY_FUNCTIONS] = {"display-functions df", FORM_TABLES, .help = "Show the functions"},
    [KEY_LOOPS] = {"display-loops dl", FORM_TABLES, .help = "Show the loops"},
    [KEY_BY_NODE] = {"display-by-nodes dn", FORM_TABLES, .help = "A table for each node"},
    [KEY_BY_PROCESS] = {"display-by-processes dp", FORM_TABLES, .help = "For each process"},
    [KEY_BY_THREAD] = {"display-by-threads dt", FORM_TABLES, .help = "For each thread"},
    [KEY_FUNCTION_LOOPS] = {"fct-loops fct function", FORM_LOOPS, TAKES_LIST, "NAME,...",
                            .help = "The loops of functions with NAME in their names"},
    [KEY_FUNCTION_BODY] = {"fct-body", FORM_LOOPS, TAKES_LIST, "NAME,...",
                           .help = "Likewise, and their code outside loops"},
    [KEY_LOOP_IDS] = {"loop", FORM_LOOPS, TAKES_LIST, "ID,...",
                      .help = "Loops, by the ids that 'lprof -dl' prints"},
    [KEY_CONFIDENCE] = {"confidence-levels conf", FORM_LOOPS, TAKES_LIST, "LEVEL,...",
                        .help = "all or expert lists the assembly of every loop.\n"
                                "gain, potential and hint are always shown"},
    [KEY_UARCH] = {"uarch cpu", FORM_LOOPS, TAKES_TEXT, "NAME",
                   .help = "Model this CPU, as in HASWELL or ZEN_V3"},
    [KEY_FORMAT] = {"output-format of", WITH_OUTPUT, TAKES_CHOICE, "FORMAT",
                    "text (default), csv, json or html", .values = "text txt=text csv json html"},
    [KEY_REPORT_FORMAT] = {"output-format of", FORMS_OF_ONEVIEW, TAKES_CHOICE, "FORMAT",
                           "html (default); text or all also print the result\non standard output",
                           .values = "html text all=text"},
    [KEY_OUTPUT] = {"output-path op", WITH_OUTPUT, TAKES_TEXT, "PATH",
                    .help = "The file to write, or a directory for it"},
    [KEY_TOP] = {"top", WITH_OUTPUT, TAKES_COUNT, "N", "At most this many rows or loops of text",
                 .native = "--top"},
};

const char *key_variable_name(const char *name)
{
    return text_starts_with(name, "envv_") || text_starts_with(name, "envv-")
               ? name + strlen("envv_")
               : NULL;
}

static char *with_dashes(const char *name)
{
    char *copy = text_copy(name);
    for (char *at = copy; (at = strchr(at, '_'));) {
        *at = '-';
    }
    return copy;
}

static bool is_among(const char *name, const char *names)
{
    for (const char *next = names; *next; next += strcspn(next, " "), next += *next == ' ') {
        size_t i = 0;
        while (name[i] && name[i] != ' ' && (name[i] == '_' ? '-' : name[i]) == next[i]) {
            i++;
        }
        if (!name[i] && (next[i] == ' ' || !next[i])) {
            return true;
        }
    }
    return false;
}

key_id key_find(const char *name, unsigned forms)
{
    for (key_id id = 0; id < KEY_COUNT; id++) {
        if (KEYS[id].forms & forms && (id == KEY_VARIABLE ? key_variable_name(name) != NULL
                                                          : is_among(name, KEYS[id].names))) {
            return id;
        }
    }
    return KEY_COUNT;
}

const char *key_native_way(const char *name)
{
    static const char *const WAYS[][2] = {
        {"batch-script batch-command script-variables", "Call loopscope from the batch script"},
        {"dataset dataset-handler", "Give the data's directory as run_directory"},
        {"filter optimizer-loop-count object-coverage-threshold cumulative-threshold ct",
         "All loops are kept; 'loopscope report --top N' shows the first"},
        {"profile-start", "Use ug=SECONDS, or 'loopscope record --delay S --duration S'"},
        {"omp-num-threads", "Use envv_OMP_NUM_THREADS"},
        {"source-code-location", "Use 'loopscope report --source-map OLD=NEW'"},
        {"callchain cc", "Use 'loopscope report --view tree'"},
        {"custom-categories", "Use 'loopscope report --categories FILE'"},
        {"R2 R3", "Use -R1, and 'loopscope explain' on its directory"},
    };
    for (size_t i = 0; i < COUNT_OF(WAYS); i++) {
        if (is_among(name, WAYS[i][0])) {
            return WAYS[i][1];
        }
    }
    return NULL;
}

char *key_nearest(const char *name, unsigned forms)
{
    text_list names = {0};
    for (key_id id = 0; id < KEY_COUNT; id++) {
        if (KEYS[id].forms & forms && id != KEY_VARIABLE) {
            shell_split(KEYS[id].names, &names);
        }
    }
    char *wanted = with_dashes(name);
    /* Most short names are two slips from each other. */
    char *nearest = strlen(name) > 4 ? text_copy(options_nearest(wanted, &names)) : NULL;
    free(wanted);
    text_list_free(&names);
    return nearest;
}

static char *translate_choice(const char *pairs, const char *value, error *err)
{
    text_list theirs = {0};
    text_list ours = {0};
    shell_split(pairs, &theirs);
    for (size_t i = 0; i < theirs.count; i++) {
        char *equals = strchr(theirs.items[i], '=');
        text_list_add(&ours, equals ? equals + 1 : theirs.items[i]);
        if (equals) {
            *equals = '\0';
        }
    }
    size_t index = 0;
    bool is_known = options_choose(value, &theirs, &index, err) && index < ours.count;
    char *native = is_known ? text_copy(ours.items[index]) : NULL;
    text_list_free(&ours);
    text_list_free(&theirs);
    return native;
}

char *key_translate_value(key_id id, const char *value, error *err)
{
    uint64_t number = 0;
    switch (KEYS[id].kind) {
    case TAKES_NOTHING:
        return translate_choice("true false on=true off=false", value, err);
    case TAKES_CHOICE:
        return translate_choice(KEYS[id].values, value, err);
    case TAKES_COUNT:
        if (text_to_unsigned(value, &number) && number >= 1 && number <= LARGEST_COUNT) {
            return text_format("%ju", (uintmax_t)number);
        }
        error_set(err, "expected a whole number from 1 to %d", LARGEST_COUNT);
        return NULL;
    case TAKES_SECONDS:
        return options_seconds(value, &number, err) ? text_copy(value) : NULL;
    default:
        return text_copy(value);
    }
}

text_list key_split_list(const char *value)
{
    text_list items = {0};
    for (const char *next = value ? value : ""; *(next += strspn(next, ", "));) {
        size_t length = strcspn(next, ",");
        while (next[length - 1] == ' ') {
            length--;
        }
        text_list_take(&items, text_copy_span(next, length));
        next += length;
    }
    return items;
}
