#include "cli/html_report.h"

#include "base/file.h"
#include "base/log.h"
#include "store/experiment.h"

/* A page has room for more rows than a terminal. */
enum { STUDY_ROWS = 40 };

/* The user's choice; else the winner of a search, or the last point of a curve that has runs. */
static uint32_t choose_configuration(const viewing *settings, const study *saved, uint32_t chosen)
{
    if (saved->kind == STUDY_TUNE && !settings->variant && saved->best != NO_INDEX) {
        return saved->best;
    }
    const char *variant = saved->configurations.items[chosen].variant;
    for (uint32_t i = chosen; saved->kind == STUDY_SCALE && i < saved->configurations.count; i++) {
        run_list numbers = study_good_runs(saved, i, RUNS_ALL);
        bool is_alike = text_equal(saved->configurations.items[i].variant, variant);
        chosen = numbers.count && is_alike ? i : chosen;
        ARRAY_FREE(&numbers);
    }
    return chosen;
}

/* A study whose runs all failed, or cannot be read, still has its own page. */
static profile *load_run(const viewing *settings, const study *saved, uint32_t configuration,
                         page *sheet, const char **caption)
{
    run_list numbers = study_good_runs(saved, configuration, RUNS_ALL);
    profile *loaded = NULL;
    if (numbers.count) {
        size_t run = study_views_median_run(saved, &numbers);
        *caption = page_text(sheet, "Run %zu, the median of %s", run,
                             saved->configurations.items[configuration].name);
        char *path = study_run_path(saved, run, "");
        error err = {0};
        loaded = profile_load(
            &(profile_options){path, &settings->debug_roots, &settings->source_moves, 0, 0, true},
            &err);
        free(path);
        if (!loaded) {
            page_warn(sheet, "unreadable-run", page_text(sheet, "%s", err.message));
        }
        error_clear(&err);
    }
    ARRAY_FREE(&numbers);
    return loaded;
}

/* With `path`, the file is replaced atomically, so that a link there is not followed. */
static bool write_result(const viewing *settings, const whole_result *result, const char *path,
                         error *err)
{
    if (!path) {
        return viewing_write_whole(settings, result, err);
    }
    char *content = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&content, &size);
    if (file) {
        render_whole(&HTML_FORMAT, result, &(render_target){.file = file});
    }
    bool is_written = file && fclose(file) == 0 && file_replace(path, content, size);
    if (!is_written) {
        error_set_errno(err, "cannot write %s", path);
    }
    free(content);
    return is_written;
}

static bool write_study(const viewing *settings, const study *saved, const study_view *shown,
                        const char *path, error *err)
{
    uint32_t configuration = 0;
    if (!viewing_find_variant(saved, settings->variant, &configuration, err)) {
        return false;
    }
    study_view_options options = viewing_study_options(settings, configuration);
    options.top = options.top ? options.top : STUDY_ROWS;
    page *sheet = study_views_show(shown, saved, &options, err);
    if (!sheet) {
        return false;
    }
    whole_result result = {.lead = sheet};
    profile *loaded =
        load_run(settings, saved, choose_configuration(settings, saved, configuration), sheet,
                 &result.caption);
    report *made = loaded ? report_new(loaded, &settings->report, NULL) : NULL;
    result.run = made;
    bool is_written = write_result(settings, &result, path, err);
    report_free(made);
    profile_free(loaded);
    page_free(sheet);
    return is_written;
}

bool html_report_of_study(const viewing *settings, const study *saved, const study_view *shown,
                          error *err)
{
    return write_study(settings, saved, shown, NULL, err);
}

/* Frees the path and clears the error. */
static void announce(char *path, error *err, bool is_quiet)
{
    if (err->message) {
        log_line("%s. 'loopscope report --format html -o FILE' writes the page elsewhere",
                 err->message);
    } else if (!is_quiet) {
        log_line("the report is in %s", path);
    }
    error_clear(err);
    free(path);
}

void html_report_keep_run(const report *made, const summary *verdict, bool is_quiet)
{
    error err = {0};
    char *path = experiment_report_path(made->loaded->directory);
    write_result(NULL, &(whole_result){.run = made, .verdict = verdict}, path, &err);
    announce(path, &err, is_quiet);
}

void html_report_keep_study(const viewing *settings, const study *saved, bool is_quiet)
{
    error err = {0};
    char *path = experiment_report_path(saved->directory);
    write_study(settings, saved, STUDY_VIEWS[saved->kind], path, &err);
    announce(path, &err, is_quiet);
}
