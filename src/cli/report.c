#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "cli/user_categories.h"
#include "store/experiment.h"

typedef struct {
    report_options report;
    const format *wanted;
    const char *output;
    size_t top;
    number_set ranks;
    text_list debug_roots;
    text_list source_moves;
    text_list category_files;
    bool has_view;
    uint64_t from_ns;
    uint64_t to_ns;
} report_settings;

static bool set_view(void *settings, const char *value, error *err)
{
    text_list names = {0};
    text_list_add(&names, "summary");
    for (size_t i = 0; VIEWS[i]; i++) {
        text_list_add(&names, VIEWS[i]->name);
    }
    size_t index = 0;
    bool is_known = options_choose(value, &names, &index, err);
    ((report_settings *)settings)->report.shown = index ? VIEWS[index - 1] : NULL;
    ((report_settings *)settings)->has_view = true;
    text_list_free(&names);
    return is_known;
}

static bool set_level(void *settings, const char *value, error *err)
{
    size_t index = 0;
    bool is_known = options_choose_among(value, GROUP_LEVEL_NAMES, LEVEL_COUNT, &index, err);
    ((report_settings *)settings)->report.level = (group_level)index;
    return is_known;
}

static bool set_format(void *settings, const char *value, error *err)
{
    text_list names = {0};
    for (size_t i = 0; FORMATS[i]; i++) {
        text_list_add(&names, FORMATS[i]->name);
    }
    size_t index = 0;
    bool is_known = options_choose(value, &names, &index, err);
    ((report_settings *)settings)->wanted = FORMATS[index];
    text_list_free(&names);
    return is_known;
}

static bool set_output(void *settings, const char *value, error *err)
{
    (void)err;
    ((report_settings *)settings)->output = text_equal(value, "-") ? NULL : value;
    return true;
}

static bool set_top(void *settings, const char *value, error *err)
{
    uint64_t top = 0;
    if (!text_to_unsigned(value, &top)) {
        return error_set(err, "expected a number of rows, or 0 for all");
    }
    ((report_settings *)settings)->top = top ? top : SIZE_MAX;
    return true;
}

static bool set_ranks(void *settings, const char *value, error *err)
{
    report_settings *own = settings;
    own->report.ranks = &own->ranks;
    return number_set_parse(&own->ranks, value) || error_set(err, "expected a list such as 0,4-7");
}

static bool set_callers(void *settings, const char *value, error *err)
{
    (void)err;
    ((report_settings *)settings)->report.callers_of = value;
    return true;
}

static bool set_order(void *settings, const char *value, error *err)
{
    (void)err;
    ((report_settings *)settings)->report.sort_by = value;
    return true;
}

static bool add_category_file(void *settings, const char *value, error *err)
{
    (void)err;
    text_list_add(&((report_settings *)settings)->category_files, value);
    return true;
}

static bool set_from(void *settings, const char *value, error *err)
{
    return options_seconds(value, &((report_settings *)settings)->from_ns, err);
}

static bool set_to(void *settings, const char *value, error *err)
{
    uint64_t *to_ns = &((report_settings *)settings)->to_ns;
    return options_seconds(value, to_ns, err) &&
           (*to_ns || error_set(err, "expected more than 0 seconds"));
}

static bool add_debug_root(void *settings, const char *value, error *err)
{
    struct stat status;
    if (stat(value, &status) != 0 || !S_ISDIR(status.st_mode)) {
        return error_set(err, "expected a directory that exists");
    }
    text_list_add(&((report_settings *)settings)->debug_roots, value);
    return true;
}

static bool add_source_move(void *settings, const char *value, error *err)
{
    const char *equals = strchr(value, '=');
    if (!equals || equals == value || !equals[1]) {
        return error_set(err, "expected OLD=NEW, two directories");
    }
    text_list_add(&((report_settings *)settings)->source_moves, value);
    return true;
}

static const option OPTIONS[] = {
    {"--view", NULL, "VIEW",
     "summary (default), functions, loops, lines, tree,\ncategories, mpi or threads", set_view},
    {"--by", NULL, "LEVEL", "cluster (default), node, process or thread", set_level},
    {"--format", NULL, "FORMAT", "text (default), csv or json", set_format},
    {"--output", "-o", "FILE", "Write there instead of to standard output", set_output},
    {"--top", NULL, "N", "Rows of text for each group; 0 shows all.\nCSV and JSON always hold all",
     set_top},
    {"--sort", NULL, "KEY", "self (default), total, or the name of an event", set_order},
    {"--callers", NULL, "NAME", "The tree of the callers of a function or loop id", set_callers},
    {"--rank", NULL, "LIST", "Only these ranks, as in 0,4-7", set_ranks},
    {"--from", NULL, "SECONDS", "Only from this long after the launch", set_from},
    {"--to", NULL, "SECONDS", "Only up to this long after the launch", set_to},
    {"--categories", NULL, "FILE", "More rules for categories; may be repeated", add_category_file},
    {"--debug-dir", NULL, "DIR", "Look there for debug files; may be repeated", add_debug_root},
    {"--source-map", NULL, "OLD=NEW", "Sources built in OLD are now in NEW; may be repeated",
     add_source_move},
    {0},
};

static const syntax SYNTAX = {
    .command = "report",
    .usage = "[DIR] [OPTIONS]",
    .about = "Shows an experiment. The default is the newest in this directory.",
    .examples = "  loopscope report\n"
                "  loopscope report exp --view loops --by process\n"
                "  loopscope report exp --view functions --format csv -o functions.csv\n",
    .options = OPTIONS,
};

/* The file is opened last, so that a failure before this leaves an earlier report alone. */
static bool write_report(const report_settings *settings, const report *made, error *err)
{
    const char *name = settings->output ? settings->output : "the output";
    FILE *file = settings->output ? fopen(settings->output, "we") : stdout;
    if (!file) {
        return error_set(err, "cannot write %s: %s. Choose another file with -o", name,
                         strerror(errno));
    }
    render_target target = terminal_target(file);
    target.top = settings->top;
    render(settings->wanted, made, &target);
    bool is_written = fflush(file) == 0 && !ferror(file);
    is_written = (file == stdout || fclose(file) == 0) && is_written;
    for (size_t i = 0; !settings->wanted->shows_warnings && i < made->loaded->warnings.count; i++) {
        log_line("warning: %s", made->loaded->warnings.items[i].message);
    }
    return is_written || error_set_errno(err, "cannot write %s", name);
}

static bool show(const report_settings *settings, const char *directory, error *err)
{
    profile *loaded =
        profile_load(&(profile_options){directory, &settings->debug_roots, &settings->source_moves,
                                        settings->from_ns, settings->to_ns},
                     err);
    report *made = loaded ? report_new(loaded, &settings->report, err) : NULL;
    bool is_shown = made && write_report(settings, made, err);
    report_free(made);
    profile_free(loaded);
    return is_shown;
}

/* A new string that says which options do not go together, or NULL. */
static char *find_conflict(const report_settings *settings, const text_list *operands)
{
    const view *shown = settings->report.shown;
    if (operands->count > 1) {
        return text_format("report takes one experiment, but '%s' follows '%s'", operands->items[1],
                           operands->items[0]);
    }
    if (settings->to_ns && settings->to_ns <= settings->from_ns) {
        return text_copy("--to must be later than --from");
    }
    if (settings->report.callers_of && shown != &TREE_VIEW) {
        return text_copy("--callers goes with --view tree");
    }
    if (settings->report.sort_by && !(shown && shown->has_events)) {
        return text_copy("--sort goes with --view functions, loops or lines");
    }
    return NULL;
}

static bool read_categories(report_settings *settings, error *err)
{
    for (size_t i = 0; i < settings->category_files.count; i++) {
        if (!category_table_read(&settings->report.categories, settings->category_files.items[i],
                                 err)) {
            return false;
        }
    }
    return user_categories_read(&settings->report.categories, err);
}

static int run_report(report_settings *settings, const text_list *operands)
{
    if (settings->report.callers_of && !settings->has_view) {
        settings->report.shown = &TREE_VIEW;
    }
    settings->report.hides_plumbing = settings->wanted == &TEXT_FORMAT && settings->top != SIZE_MAX;
    char *conflict = find_conflict(settings, operands);
    if (conflict) {
        options_complain(&SYNTAX, conflict);
        free(conflict);
        return STATUS_USAGE;
    }
    if (!settings->report.shown && settings->report.level != LEVEL_CLUSTER) {
        log_line("the summary covers the whole run; add --view loops for a table by %s",
                 GROUP_LEVEL_NAMES[settings->report.level]);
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
    report_settings settings = {.wanted = &TEXT_FORMAT};
    text_list operands = {0};
    options_outcome outcome = options_parse(&SYNTAX, words, &settings, &operands);
    int status = outcome == OPTIONS_READ    ? run_report(&settings, &operands)
                 : outcome == OPTIONS_WRONG ? STATUS_USAGE
                                            : 0;
    text_list_free(&operands);
    text_list_free(&settings.debug_roots);
    text_list_free(&settings.source_moves);
    text_list_free(&settings.category_files);
    category_table_free(&settings.report.categories);
    ARRAY_FREE(&settings.ranks);
    return status;
}
