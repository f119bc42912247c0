#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "binary/identity.h"
#include "cli/commands.h"
#include "cli/user_categories.h"
#include "cli/viewing.h"
#include "report/explain/explanation.h"
#include "report/explain/prospects.h"
#include "store/experiment.h"

/* More would keep people waiting for loops that have a sample or two. */
enum { MOST_MODELLED = 300 };

typedef enum { ASSEMBLY_IF_CHOSEN, ASSEMBLY_ALWAYS, ASSEMBLY_NEVER } assembly_wish;

typedef struct {
    viewing common;
    text_list functions;
    text_list loops;
    text_list matches;
    text_list bodies;
    const char *cpu;
    const char *mca_path;
    bool skips_model;
    assembly_wish assembly;
} explain_settings;

static bool add_function(void *settings, const char *value, error *err)
{
    text_list_add(&((explain_settings *)settings)->functions, value);
    return *value || error_set(err, "expected a name");
}

static bool add_match(void *settings, const char *value, error *err)
{
    (void)err;
    text_list_add(&((explain_settings *)settings)->matches, value);
    return true;
}

static bool add_body(void *settings, const char *value, error *err)
{
    (void)err;
    text_list_add(&((explain_settings *)settings)->bodies, value);
    return true;
}

static bool add_loop(void *settings, const char *value, error *err)
{
    (void)err;
    text_list_add(&((explain_settings *)settings)->loops, value);
    return true;
}

static bool set_cpu(void *settings, const char *value, error *err)
{
    ((explain_settings *)settings)->cpu = value;
    return (*value && *value != '-') ||
           error_set(err, "expected a name such as skylake-avx512, znver4 or neoverse-v2");
}

static bool set_mca_path(void *settings, const char *value, error *err)
{
    (void)err;
    ((explain_settings *)settings)->mca_path = value;
    return true;
}

static bool skip_model(void *settings, const char *value, error *err)
{
    (void)value, (void)err;
    ((explain_settings *)settings)->skips_model = true;
    return true;
}

static bool show_assembly(void *settings, const char *value, error *err)
{
    (void)value, (void)err;
    ((explain_settings *)settings)->assembly = ASSEMBLY_ALWAYS;
    return true;
}

static bool hide_assembly(void *settings, const char *value, error *err)
{
    (void)value, (void)err;
    ((explain_settings *)settings)->assembly = ASSEMBLY_NEVER;
    return true;
}

static const option OPTIONS[] = {
    {"--loop", NULL, "ID", "Only this loop, with source and assembly;\nmay be repeated", add_loop},
    {"--function", NULL, "NAME", "Only the loops of this function; may be repeated", add_function},
    {"--match", NULL, "TEXT", "In a binary: each function with this in its name", add_match},
    {"--body", NULL, "TEXT", "Likewise, with the code outside its loops", add_body},
    {"--top", NULL, "N", "Loops in text; 0 shows all.\nCSV and JSON always hold all",
     viewing_set_top},
    {"--assembly", NULL, NULL, "Add source and assembly to every loop", show_assembly},
    {"--no-assembly", NULL, NULL, "Leave them out", hide_assembly},
    {"--cpu", NULL, "NAME", "Model and advise for this CPU, by LLVM's name", set_cpu},
    {"--llvm-mca", NULL, "PROGRAM", "The cycle model, if it is not on PATH", set_mca_path},
    {"--no-model", NULL, NULL, "Estimate no cycles and no gains", skip_model},
    OUTPUT_OPTIONS,
    SPAN_OPTIONS,
    SOURCE_OPTIONS,
    {"--maqao", NULL, NULL, NULL, viewing_set_maqao},
    {0},
};

static const syntax SYNTAX = {
    .command = "explain",
    .usage = "[DIR | BINARY] [OPTIONS]",
    .about = "Says why loops are slow and what to change: the hot loops of an experiment, by\n"
             "default the newest in this directory, or the loops of a function in a binary.",
    .examples = "  loopscope explain exp\n"
                "  loopscope explain exp --loop bcd-1a40\n"
                "  loopscope explain ./app --function solve --cpu sapphirerapids\n",
    .options = OPTIONS,
};

static bool names_functions(const explain_settings *settings)
{
    return settings->functions.count || settings->matches.count || settings->bodies.count;
}

static selection_options choose_selection(const explain_settings *settings)
{
    bool is_filtered = names_functions(settings) || settings->loops.count;
    size_t most = MOST_MODELLED;
    if (settings->common.wanted->is_for_people && !is_filtered && settings->common.top < most) {
        most = settings->common.top > PROSPECT_LOOPS ? settings->common.top : PROSPECT_LOOPS;
    }
    return (selection_options){&settings->functions,
                               &settings->loops,
                               settings->cpu,
                               settings->mca_path,
                               settings->skips_model ? 0 : most,
                               &settings->matches,
                               &settings->bodies};
}

static listing_choice choose_listings(const explain_settings *settings)
{
    if (settings->assembly != ASSEMBLY_IF_CHOSEN) {
        return settings->assembly == ASSEMBLY_ALWAYS ? LISTING_ALL : LISTING_NONE;
    }
    return settings->loops.count       ? LISTING_ALL
           : names_functions(settings) ? LISTING_INNERMOST
                                       : LISTING_NONE;
}

/* A model that the user asked for by name may not be dropped with a mere warning. */
static bool check_model(const explain_settings *settings, const selection *chosen, error *err)
{
    const review *batch = chosen->batch;
    for (size_t i = 0; settings->cpu && i < chosen->loops.count; i++) {
        if (!chosen->loops.items[i].review->cpu.name) {
            return error_set(err, "--cpu '%s' does not run the instruction set of %s",
                             settings->cpu, chosen->loops.items[i].module);
        }
    }
    bool is_unlisted = settings->cpu && batch->options.cpu.isa == ISA_OTHER;
    return !batch->model_fault.message || !(is_unlisted || settings->mca_path) ||
           error_set(err, "%s", batch->model_fault.message);
}

static bool write_explanation(const explain_settings *settings, const char *subject,
                              const selection *chosen, const report *run, error *err)
{
    if (!check_model(settings, chosen, err)) {
        return false;
    }
    page *sheet =
        explanation_make(chosen, run,
                         &(explanation_options){subject, settings->common.wanted->is_for_people,
                                                settings->common.top, choose_listings(settings)});
    bool is_written = viewing_write_page(&settings->common, sheet, err);
    page_free(sheet);
    return is_written;
}

static bool explain_run(explain_settings *settings, const char *directory, error *err)
{
    profile *loaded = user_categories_read(&settings->common.report.categories, err)
                          ? viewing_load(&settings->common, directory, err)
                          : NULL;
    report *run = loaded ? report_new(loaded, &settings->common.report, err) : NULL;
    selection_options options = choose_selection(settings);
    selection chosen = {0};
    bool is_shown = run && selection_of_run(&run->inputs, run->whole, &options, &chosen, err) &&
                    write_explanation(settings, directory, &chosen, run, err);
    selection_free(&chosen);
    report_free(run);
    profile_free(loaded);
    return is_shown;
}

static char *identify(const char *path, error *err)
{
    int fd = file_open_regular(path);
    char *identity = fd < 0 ? NULL : identity_of_file(fd);
    if (!identity) {
        error_set_errno(err, "cannot read %s", path);
    }
    if (fd >= 0) {
        close(fd);
    }
    return identity;
}

static bool explain_module(const explain_settings *settings, profile_module *module, error *err)
{
    if (binary_isa(module->code) == ISA_OTHER) {
        return error_set(err, "%s holds neither x86-64 nor aarch64 code", module->path);
    }
    selection_options options = choose_selection(settings);
    selection chosen = {0};
    module->loops = loop_finder_new(module->code, &module->sources);
    bool is_shown = selection_of_binary(module, &options, &chosen, err) &&
                    write_explanation(settings, module->path, &chosen, NULL, err);
    const text_list *warnings = binary_warnings(module->code);
    for (size_t i = 0; i < warnings->count; i++) {
        log_line("warning: %s", warnings->items[i]);
    }
    selection_free(&chosen);
    loop_finder_free(module->loops);
    return is_shown;
}

static bool explain_binary(const explain_settings *settings, const char *path,
                           const struct stat *status, error *err)
{
    char *identity = identify(path, err);
    profile_module module = {.name = text_base_name(path),
                             .path = path,
                             .identity = identity,
                             .sources = {.moves = &settings->common.source_moves,
                                         .built_unix_ns = clock_ns_of(status->st_mtim)}};
    if (identity) {
        module.code = binary_open(
            &(binary_options){.path = path, .debug_roots = &settings->common.debug_roots}, err);
    }
    bool is_shown = module.code && explain_module(settings, &module, err);
    binary_close(module.code);
    source_finder_free(&module.sources);
    free(identity);
    return is_shown;
}

static const char *find_conflict(const explain_settings *settings, size_t operands, bool is_binary)
{
    const viewing *common = &settings->common;
    if (operands > 1) {
        return "explain takes one experiment or binary; name functions with --function";
    }
    if (!is_binary && (settings->matches.count || settings->bodies.count)) {
        return "--match and --body go with a binary; for an experiment, use --function";
    }
    if (is_binary && !names_functions(settings) && !settings->loops.count) {
        return "a binary has no samples to choose loops by: name a function with --function";
    }
    if (is_binary && viewing_chooses_part(common)) {
        return "--run, --rank, --from and --to go with an experiment, not a binary";
    }
    return viewing_conflict(common);
}

static int run_explain(explain_settings *settings, const text_list *operands)
{
    struct stat status;
    const char *given = operands->count ? operands->items[0] : NULL;
    bool exists = given && stat(given, &status) == 0;
    if (given && !exists) {
        log_line("cannot read %s: %s. Name an experiment or a binary", given, strerror(errno));
        return STATUS_FAILURE;
    }
    bool is_binary = exists && !S_ISDIR(status.st_mode);
    const char *conflict = find_conflict(settings, operands->count, is_binary);
    if (conflict) {
        options_complain(&SYNTAX, conflict);
        return STATUS_USAGE;
    }
    error err = {0};
    char *subject = given ? text_copy(given) : experiment_find_newest(&err);
    bool is_shown = subject && (is_binary ? explain_binary(settings, subject, &status, &err)
                                          : explain_run(settings, subject, &err));
    if (!is_shown) {
        log_line("%s", err.message);
    }
    error_clear(&err);
    free(subject);
    return is_shown ? 0 : STATUS_FAILURE;
}

int command_explain(char *const *words)
{
    explain_settings settings = {.common.wanted = &TEXT_FORMAT};
    text_list operands = {0};
    options_outcome parsed = options_parse(&SYNTAX, words, &settings, &operands);
    int status = parsed == OPTIONS_READ    ? run_explain(&settings, &operands)
                 : parsed == OPTIONS_WRONG ? STATUS_USAGE
                                           : 0;
    text_list_free(&operands);
    text_list_free(&settings.functions);
    text_list_free(&settings.loops);
    text_list_free(&settings.matches);
    text_list_free(&settings.bodies);
    viewing_free(&settings.common);
    return status;
}
