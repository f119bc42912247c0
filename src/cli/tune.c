#include <string.h>

#include "cli/commands.h"
#include "cli/studying.h"
#include "study/conduct.h"

/* Room for the last digits, which a fused multiply-add changes. */
static const double USUAL_TOLERANCE = 1e-9;

static study_plan *plan_of(void *settings)
{
    return &((study_settings *)settings)->plan;
}

static bool set_build(void *settings, const char *value, error *err)
{
    (void)err;
    plan_of(settings)->build = value;
    return true;
}

static bool add_compilers(void *settings, const char *value, error *err)
{
    text_list *names = &plan_of(settings)->compilers;
    for (const char *next = value; *(next += strspn(next, ", "));
         next += strlen(*ARRAY_LAST(names))) {
        text_list_take(names, text_copy_span(next, strcspn(next, ",")));
    }
    return names->count || error_set(err, "expected a list such as gcc,clang");
}

static bool add_flags(void *settings, const char *value, error *err)
{
    (void)err;
    text_list_add(&plan_of(settings)->flag_sets, value);
    return true;
}

static bool set_check(void *settings, const char *value, error *err)
{
    (void)err;
    plan_of(settings)->check = value;
    return true;
}

static bool set_tolerance(void *settings, const char *value, error *err)
{
    return options_number(value, 0, 1, &plan_of(settings)->tolerance, err);
}

static bool set_metric(void *settings, const char *value, error *err)
{
    (void)err;
    plan_of(settings)->metric = value;
    return true;
}

static bool prefer_higher(void *settings, const char *value, error *err)
{
    (void)value, (void)err;
    plan_of(settings)->higher_is_better = true;
    return true;
}

static bool set_fast_math(void *settings, const char *value, error *err)
{
    static const char *const NAMES[] = {"no", "yes", "false", "true"};
    size_t index = 0;
    bool is_known = options_choose_among(value, NAMES, sizeof NAMES / sizeof *NAMES, &index, err);
    plan_of(settings)->tries_fast_math = index % 2;
    return is_known;
}

static bool set_budget(void *settings, const char *value, error *err)
{
    return options_seconds(value, &plan_of(settings)->budget_ns, err);
}

static bool set_build_timeout(void *settings, const char *value, error *err)
{
    return options_seconds(value, &plan_of(settings)->build_timeout_ns, err);
}

static const option OPTIONS[] = {
    {"--build", NULL, "'COMMAND'",
     "A shell command that builds into $BUILD_DIR with\n$CC, $CXX, $FC, $CFLAGS, $CXXFLAGS and "
     "$FFLAGS",
     set_build},
    {"--compilers", NULL, "LIST", "As in gcc,clang; default: all on PATH", add_compilers},
    {"--flags", NULL, "'SET'",
     "Try this in place of the search; may be repeated.\nThe first is the baseline", add_flags},
    {"--check", NULL, "REGEX", "Group 1 of each match on stdout must equal\nthe baseline's",
     set_check},
    {"--tolerance", NULL, "REL", "Of --check, for numbers; default 1e-9", set_tolerance},
    {"--metric", NULL, "REGEX", "Go by group 1 of its last match, not wall time", set_metric},
    {"--higher-is-better", NULL, NULL, "The metric is a rate, not a time", prefer_higher},
    {"--fast-math", NULL, "yes|no", "Whether to try it; default: only with --check", set_fast_math},
    {"--budget", NULL, "SECONDS", "For all builds and runs together", set_budget},
    {"--build-timeout", NULL, "SECONDS", "End a build that takes longer", set_build_timeout},
    {"--format", NULL, "FORMAT", "Of the result: text (default), csv, json or html",
     study_settings_set_format},
    {"--top", NULL, "N", "Rows of text; 0 shows all", study_settings_set_top},
    {0},
};

static const syntax SYNTAX = {
    .command = "tune",
    .usage = "--build 'COMMAND' [OPTIONS] -- '{build}/PROGRAM' [ARGUMENTS]",
    .about = "Builds a program with several compilers and flags, rejects wrong results, and\n"
             "confirms the fastest build against the baseline.",
    .examples = "  loopscope tune --build '$CC $CFLAGS app.c -o \"$BUILD_DIR/app\" -lm' \\\n"
                "      --check 'energy = (.*)' --tolerance 1e-6 -- '{build}/app' input.txt\n"
                "  loopscope tune --budget 600 \\\n"
                "      --build 'cmake -B \"$BUILD_DIR\" && cmake --build \"$BUILD_DIR\"' -- "
                "'{build}/app'\n",
    .options = OPTIONS,
    .inherited = {STUDY_OPTIONS, RECORD_OPTIONS},
    .takes_program = true,
};

static char *prepare(study_settings *settings)
{
    study_plan *plan = &settings->plan;
    bool has_tolerance = text_list_contains(&settings->given, "--tolerance");
    if (!plan->build) {
        return text_copy(
            "--build is needed: a shell command that builds the program into $BUILD_DIR");
    }
    if (!plan_mentions(plan, "{build}")) {
        return text_copy(
            "each build has a directory of its own, so name the program as '{build}/app'");
    }
    if (has_tolerance && !plan->check) {
        return text_copy("--tolerance goes with --check");
    }
    if (plan->higher_is_better && !plan->metric) {
        return text_copy("--higher-is-better goes with --metric");
    }
    plan->tolerance = has_tolerance ? plan->tolerance : USUAL_TOLERANCE;
    if (!text_list_contains(&settings->given, "--fast-math")) {
        plan->tries_fast_math = plan->check;
    }
    error err = {0};
    conduct_check_tuning(plan, &err);
    return err.message;
}

int command_tune(char *const *words)
{
    return studying_command(&SYNTAX, STUDY_TUNE, words, prepare);
}
