/* MAQAO's commands: their help, their refusals, and the choice of the native command. */
#include "cli/commands.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/shell.h"
#include "cli/maqao/forms.h"
#include "cli/options.h"
#include "collect/supervisor.h"
#include "machine/launcher.h"

/* In the help, a wider one has its meaning on the next line. */
enum { WIDEST_TERM = 22 };

#define SPELLINGS                                                                                  \
    "key=v, -key=v and --key=v are the same, and so are - and _ in a key. What is not\n"           \
    "listed here is refused. A link named maqao takes the place of 'loopscope'."

static const syntax LPROF = {
    .command = "lprof",
    .usage = "[OPTIONS] -- PROGRAM [ARGUMENTS]\n"
             "       loopscope lprof -df|-dl [-dn|-dp|-dt] xp=DIR [of=FORMAT] [op=PATH]",
    .about = "MAQAO's spelling of 'loopscope record' and, with -df or -dl, of 'report'.\n"
             "\n" SPELLINGS,
    .examples = "  loopscope lprof xp=exp -- ./app input.txt\n"
                "  mpirun -n 4 loopscope lprof xp=exp -- ./app\n"
                "  loopscope lprof --mpi-command='srun -n 64' xp=exp -- ./app\n"
                "  loopscope lprof -df xp=exp\n"
                "  loopscope lprof -dl -dt xp=exp of=csv op=loops.csv\n",
};

static const syntax CQA = {
    .command = "cqa",
    .usage = "BINARY fct-loops=NAMES|fct-body=NAMES|loop=IDS [OPTIONS]",
    .about = "MAQAO's spelling of 'loopscope explain' for a binary.\n\n" SPELLINGS,
    .examples = "  loopscope cqa ./app fct-loops=solve conf=all\n"
                "  loopscope cqa ./app loop=bcd-1a40 uarch=HASWELL\n",
};

static const syntax ONEVIEW = {
    .command = "oneview",
    .usage = "-R1|-S1 [-WS] [OPTIONS] -- PROGRAM [ARGUMENTS]\n"
             "       loopscope oneview --compare-reports --inputs=DIR,DIR [xp=DIR]",
    .about = "MAQAO's spelling of 'loopscope run', 'scale' and 'compare'; OV is its short name.\n"
             "The report is DIR/report.html. 'lprof -df xp=DIR/tools/lprof_npsu_run_N' shows\n"
             "run N.\n\n" SPELLINGS,
    .examples = "  loopscope oneview -R1 xp=ov -- ./app input.txt\n"
                "  loopscope oneview -R1 xp=ov --replace -c=config.json\n"
                "  loopscope oneview -R1 -WS --mpi-command='mpirun -n <number_processes>' \\\n"
                "      --multiruns-params='{{number_processes=2},{number_processes=4}}' -- ./app\n"
                "  loopscope oneview -S1 --repetitions=11 -- ./app\n"
                "  loopscope oneview --compare-reports --inputs=before,after\n",
};

/* As MAQAO's users write them: "--name=V", "xp=V", and "-df" or "-R1" for a short switch. */
static const char *spell(text_pool *texts, const maqao_key *key, const char *name, bool is_short)
{
    bool is_switch = !key->value_name || key->implied;
    const char *dashes = !is_short ? "--" : is_switch ? "-" : "";
    return text_pool_take(texts, !key->value_name ? text_format("%s%s", dashes, name)
                                 : key->implied
                                     ? text_format("%s%s[=%s]", dashes, name, key->value_name)
                                     : text_format("%s%s=%s", dashes, name, key->value_name));
}

static void print_help(const syntax *about, unsigned forms)
{
    text_pool texts = {0};
    ARRAY(option) options = {0};
    for (const maqao_key *key = KEYS; key < KEYS + KEY_COUNT; key++) {
        text_list names = {0};
        shell_split(key->names, &names);
        if (key->forms & forms && key->help) {
            const char *name = spell(&texts, key, names.items[0], strlen(names.items[0]) <= 2);
            const char *alias = names.count > 1 ? spell(&texts, key, names.items[1], true) : NULL;
            bool is_long = strlen(name) + (alias ? strlen(alias) + 2 : 0) > WIDEST_TERM;
            const char *help =
                text_pool_take(&texts, text_format("%s%s", is_long ? "\n" : "", key->help));
            ARRAY_PUSH(&options, (option){name, alias, .help = help});
        }
        text_list_free(&names);
    }
    ARRAY_PUSH(&options, (option){0});
    syntax rules = *about;
    rules.options = options.items;
    options_print_help(&rules);
    ARRAY_FREE(&options);
    text_pool_free(&texts);
}

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int refuse(const syntax *about, maqao_form form, const char *cause)
{
    char *problem = text_format("%s%s The nearest native command is 'loopscope %s'", cause,
                                text_ends_with(cause, "?") ? "" : ".", form_native_command(form));
    options_complain(about, problem);
    free(problem);
    return form & (FORM_RECORD | FORM_ONE_RUN | FORM_STABILITY) ? STATUS_NOT_LAUNCHED
                                                                : STATUS_USAGE;
}

static int carry_out(const syntax *about, const translation *made)
{
    const text_list *notes = &made->request.notes;
    for (size_t i = 0; i < notes->count && launcher_find_place(environ, getpid()).rank <= 0; i++) {
        log_line("note: %s", notes->items[i]);
    }
    switch (made->form) {
    case FORM_TABLES:
        return form_show_tables(made);
    case FORM_LOOPS:
        return form_explain(made);
    case FORM_COMPARISON:
        return form_compare(made);
    default:
        return form_run(made, about->command);
    }
}

static int translate_and_run(const syntax *about, unsigned forms, char *const *words)
{
    char *here = getcwd(NULL, 0);
    const surroundings world = {here ? here : ".", getenv("OMP_NUM_THREADS"), is_program,
                                is_directory, file_read};
    translation made;
    error err = {0};
    int status = 0;
    if (!translation_make(forms, words, &world, &made, &err)) {
        status = refuse(about, made.form, err.message);
    } else if (made.request.wants_help) {
        print_help(about, forms);
    } else {
        status = carry_out(about, &made);
    }
    translation_free(&made);
    error_clear(&err);
    free(here);
    return status;
}

int command_lprof(char *const *words)
{
    return translate_and_run(&LPROF, FORMS_OF_LPROF, words);
}

int command_cqa(char *const *words)
{
    return translate_and_run(&CQA, FORM_LOOPS, words);
}

int command_oneview(char *const *words)
{
    return translate_and_run(&ONEVIEW, FORMS_OF_ONEVIEW, words);
}

const char *command_instead_of(const char *word)
{
    static const char *const NEAREST[][2] = {{"perf", "record"},
                                             {"analyze", "explain"},
                                             {"madras", "explain --assembly"},
                                             {"disass", "explain --assembly"},
                                             {"--list-modules", "--help"},
                                             {"--detect-proc", "doctor"}};
    for (size_t i = 0; i < COUNT_OF(NEAREST); i++) {
        if (text_equal(word, NEAREST[i][0])) {
            return NEAREST[i][1];
        }
    }
    return NULL;
}
