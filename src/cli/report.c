#include "base/log.h"
#include "cli/commands.h"
#include "cli/html_report.h"
#include "cli/user_categories.h"
#include "cli/viewing.h"
#include "report/machine_page.h"
#include "store/experiment.h"

typedef struct {
    viewing common;
    text_list category_files;
    bool has_view;
    bool shows_machine;
    const study_view *of_study; /* the view, if it is one of those */
} report_settings;

static bool set_view(void *settings, const char *value, error *err)
{
    text_list names = {0};
    text_list_add(&names, "summary");
    for (size_t i = 0; VIEWS[i]; i++) {
        text_list_add(&names, VIEWS[i]->name);
    }
    size_t machine = names.count;
    text_list_add(&names, "machine");
    size_t first_of_study = names.count;
    for (size_t i = 0; i < STUDY_KIND_COUNT; i++) {
        text_list_add(&names, STUDY_VIEWS[i]->name);
    }
    size_t index = 0;
    bool is_known = options_choose(value, &names, &index, err);
    report_settings *own = settings;
    own->common.report.shown = index && index < machine ? VIEWS[index - 1] : NULL;
    own->shows_machine = index == machine;
    own->of_study = index >= first_of_study ? STUDY_VIEWS[index - first_of_study] : NULL;
    own->has_view = true;
    text_list_free(&names);
    return is_known;
}

static bool set_level(void *settings, const char *value, error *err)
{
    size_t index = 0;
    bool is_known = options_choose_among(value, GROUP_LEVEL_NAMES, LEVEL_COUNT, &index, err);
    ((report_settings *)settings)->common.report.level = (group_level)index;
    return is_known;
}

static bool set_callers(void *settings, const char *value, error *err)
{
    (void)err;
    ((report_settings *)settings)->common.report.callers_of = value;
    return true;
}

static bool set_order(void *settings, const char *value, error *err)
{
    (void)err;
    ((report_settings *)settings)->common.report.sort_by = value;
    return true;
}

static bool add_category_file(void *settings, const char *value, error *err)
{
    (void)err;
    text_list_add(&((report_settings *)settings)->category_files, value);
    return true;
}

static const option OPTIONS[] = {
    {"--view", NULL, "VIEW",
     "summary (default), functions, loops, lines, tree,\ncategories, mpi, threads or machine. "
     "For a study\nalso stability, scaling or tune",
     set_view},
    {"--by", NULL, "LEVEL", "cluster (default), node, process or thread", set_level},
    {"--format", NULL, "FORMAT",
     "text (default), csv or json. For the whole run\nalso html, pprof or folded",
     viewing_set_any_format},
    FILE_OPTION,
    {"--top", NULL, "N", "Rows of text for each group; 0 shows all.\nCSV and JSON always hold all",
     viewing_set_top},
    {"--sort", NULL, "KEY", "self (default), total, or the name of an event", set_order},
    {"--callers", NULL, "NAME", "The tree of the callers of a function or loop id", set_callers},
    SPAN_OPTIONS,
    {"--categories", NULL, "FILE", "More rules for categories; may be repeated", add_category_file},
    SOURCE_OPTIONS,
    {"--maqao", NULL, NULL, NULL, viewing_set_maqao},
    {0},
};

static const syntax SYNTAX = {
    .command = "report",
    .usage = "[DIR] [OPTIONS]",
    .about = "Shows an experiment or a study. The default is the newest in this directory.",
    .examples = "  loopscope report\n"
                "  loopscope report exp --view loops --by process\n"
                "  loopscope report exp --view functions --format csv -o functions.csv\n"
                "  loopscope report exp --format html -o report.html\n",
    .options = OPTIONS,
};

static bool write_study(const viewing *settings, const study *saved, const study_view *shown,
                        error *err)
{
    if (settings->wanted == &HTML_FORMAT) {
        return html_report_of_study(settings, saved, shown, err);
    }
    uint32_t configuration = 0;
    if (!viewing_find_variant(saved, settings->variant, &configuration, err)) {
        return false;
    }
    study_view_options options = viewing_study_options(settings, configuration);
    page *sheet = study_views_show(shown, saved, &options, err);
    bool is_shown = sheet && viewing_write_page(settings, sheet, err);
    page_free(sheet);
    return is_shown;
}

static bool show_study(const report_settings *settings, const char *directory, error *err)
{
    study *saved = study_read(directory, err);
    bool is_shown =
        saved &&
        write_study(&settings->common, saved,
                    settings->of_study ? settings->of_study : STUDY_VIEWS[saved->kind], err);
    study_free(saved);
    return is_shown;
}

static bool show(const report_settings *settings, const char *directory, error *err)
{
    bool is_plain = !settings->has_view && !settings->common.report.shown &&
                    !viewing_chooses_part(&settings->common) && settings->common.wanted->page;
    if ((settings->of_study || is_plain) && study_exists(directory)) {
        return show_study(settings, directory, err);
    }
    if (settings->of_study) {
        return error_set(err,
                         "--view %s shows a study, and %s is none. Make one with 'loopscope record "
                         "--repeat', 'scale' or 'tune'",
                         settings->of_study->name, directory);
    }
    profile *loaded = viewing_load(&settings->common, directory, err);
    report *made = loaded ? report_new(loaded, &settings->common.report, err) : NULL;
    bool is_whole = !settings->shows_machine || settings->common.wanted->experiment;
    page *sheet = made && !is_whole ? machine_page(made) : NULL;
    const whole_result result = {
        .run = sheet ? NULL : made, .lead = sheet, .opens_at_machine = settings->shows_machine};
    bool is_shown = made && viewing_write_whole(&settings->common, &result, err);
    page_free(sheet);
    report_free(made);
    profile_free(loaded);
    return is_shown;
}

/* A new string that says which options do not go together, or NULL. */
static char *find_conflict(const report_settings *settings, const text_list *operands)
{
    const view *shown = settings->common.report.shown;
    if (operands->count > 1) {
        return text_format("report takes one experiment, but '%s' follows '%s'", operands->items[1],
                           operands->items[0]);
    }
    if (viewing_conflict(&settings->common)) {
        return text_copy(viewing_conflict(&settings->common));
    }
    if (settings->of_study && viewing_chooses_part(&settings->common)) {
        return text_format(
            "--view %s covers whole runs, so it takes no --run, --rank, --from or --to",
            settings->of_study->name);
    }
    const format *wanted = settings->common.wanted;
    if (wanted->experiment &&
        (settings->common.report.callers_of || settings->common.report.sort_by)) {
        return text_format("--format %s holds the whole run, so it takes no --callers or --sort",
                           wanted->name);
    }
    if (!wanted->page &&
        (settings->of_study || settings->shows_machine || (shown && shown != &TREE_VIEW))) {
        return text_format("--format %s holds the stacks of one run, so it takes no --view",
                           wanted->name);
    }
    if (settings->common.report.callers_of && shown != &TREE_VIEW) {
        return text_copy("--callers goes with --view tree");
    }
    if (settings->common.report.sort_by && !(shown && shown->has_events)) {
        return text_copy("--sort goes with --view functions, loops or lines");
    }
    return NULL;
}

static bool read_categories(report_settings *settings, error *err)
{
    for (size_t i = 0; i < settings->category_files.count; i++) {
        if (!category_table_read(&settings->common.report.categories,
                                 settings->category_files.items[i], err)) {
            return false;
        }
    }
    return user_categories_read(&settings->common.report.categories, err);
}

static void lead_with_maqao_columns(viewing *common)
{
    const view *shown = common->report.shown;
    if (common->is_for_maqao && (common->wanted == &TEXT_FORMAT || common->wanted == &CSV_FORMAT)) {
        common->report.shown = shown == &FUNCTIONS_VIEW ? &MAQAO_FUNCTIONS_VIEW
                               : shown == &LOOPS_VIEW   ? &MAQAO_LOOPS_VIEW
                                                        : shown;
    }
}

static int run_report(report_settings *settings, const text_list *operands)
{
    lead_with_maqao_columns(&settings->common);
    if (settings->common.report.callers_of && !settings->has_view) {
        settings->common.report.shown = &TREE_VIEW;
    }
    settings->common.report.hides_plumbing =
        settings->common.wanted == &TEXT_FORMAT && settings->common.top != SIZE_MAX;
    char *conflict = find_conflict(settings, operands);
    if (conflict) {
        options_complain(&SYNTAX, conflict);
        free(conflict);
        return STATUS_USAGE;
    }
    if (!settings->common.report.shown && !settings->shows_machine &&
        settings->common.report.level != LEVEL_CLUSTER && !settings->common.wanted->experiment) {
        log_line("the summary covers the whole run; add --view loops for a table by %s",
                 GROUP_LEVEL_NAMES[settings->common.report.level]);
    }
    error err = {0};
    char *directory =
        operands->count ? text_copy(operands->items[0]) : experiment_find_newest(&err);
    bool is_shown = directory && read_categories(settings, &err) && show(settings, directory, &err);
    if (!is_shown) {
        log_line("%s", err.message);
    }
    error_clear(&err);
    free(directory);
    return is_shown ? 0 : STATUS_FAILURE;
}

int command_report(char *const *words)
{
    report_settings settings = {.common.wanted = &TEXT_FORMAT};
    text_list operands = {0};
    options_outcome parsed = options_parse(&SYNTAX, words, &settings, &operands);
    int status = parsed == OPTIONS_READ    ? run_report(&settings, &operands)
                 : parsed == OPTIONS_WRONG ? STATUS_USAGE
                                           : 0;
    text_list_free(&operands);
    text_list_free(&settings.category_files);
    viewing_free(&settings.common);
    return status;
}
