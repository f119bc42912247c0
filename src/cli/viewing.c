#include "cli/viewing.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/terminal.h"
#include "store/experiment.h"

static bool choose_format(viewing *settings, const char *value, bool is_for_page, error *err)
{
    text_list names = {0};
    /* Those that cannot write a page come last. */
    for (size_t i = 0; FORMATS[i] && (FORMATS[i]->page || !is_for_page); i++) {
        text_list_add(&names, FORMATS[i]->name);
    }
    size_t index = 0;
    bool is_known = options_choose(value, &names, &index, err);
    settings->wanted = FORMATS[index];
    text_list_free(&names);
    return is_known;
}

bool viewing_set_format(void *settings, const char *value, error *err)
{
    return choose_format(settings, value, true, err);
}

bool viewing_set_any_format(void *settings, const char *value, error *err)
{
    return choose_format(settings, value, false, err);
}

bool viewing_set_output(void *settings, const char *value, error *err)
{
    (void)err;
    ((viewing *)settings)->output = text_equal(value, "-") ? NULL : value;
    return true;
}

bool viewing_set_top(void *settings, const char *value, error *err)
{
    uint64_t top = 0;
    if (!text_to_unsigned(value, &top)) {
        return error_set(err, "expected a number of rows, or 0 for all");
    }
    ((viewing *)settings)->top = top ? top : SIZE_MAX;
    return true;
}

bool viewing_set_ranks(void *settings, const char *value, error *err)
{
    viewing *own = settings;
    own->report.ranks = &own->ranks;
    return number_set_parse(&own->ranks, value) || error_set(err, "expected a list such as 0,4-7");
}

bool viewing_set_from(void *settings, const char *value, error *err)
{
    return options_seconds(value, &((viewing *)settings)->from_ns, err);
}

bool viewing_set_to(void *settings, const char *value, error *err)
{
    uint64_t *to_ns = &((viewing *)settings)->to_ns;
    return options_seconds(value, to_ns, err) &&
           (*to_ns || error_set(err, "expected more than 0 seconds"));
}

bool viewing_add_debug_root(void *settings, const char *value, error *err)
{
    struct stat status;
    if (stat(value, &status) != 0 || !S_ISDIR(status.st_mode)) {
        return error_set(err, "expected a directory that exists");
    }
    text_list_add(&((viewing *)settings)->debug_roots, value);
    return true;
}

bool viewing_add_source_move(void *settings, const char *value, error *err)
{
    const char *equals = strchr(value, '=');
    if (!equals || equals == value || !equals[1]) {
        return error_set(err, "expected OLD=NEW, two directories");
    }
    text_list_add(&((viewing *)settings)->source_moves, value);
    return true;
}

bool viewing_set_run(void *settings, const char *value, error *err)
{
    ((viewing *)settings)->has_run = true;
    return text_to_unsigned(value, &((viewing *)settings)->run) ||
           error_set(err, "expected a run's number, from 0");
}

bool viewing_set_variant(void *settings, const char *value, error *err)
{
    (void)err;
    ((viewing *)settings)->variant = value;
    return true;
}

bool viewing_set_maqao(void *settings, const char *value, error *err)
{
    (void)value, (void)err;
    ((viewing *)settings)->is_for_maqao = true;
    return true;
}

const char *viewing_conflict(const viewing *settings)
{
    if (settings->has_run && settings->variant) {
        return "--run and --variant each choose a run; give one";
    }
    return settings->to_ns && settings->to_ns <= settings->from_ns
               ? "--to must be later than --from"
               : NULL;
}

bool viewing_find_variant(const study *saved, const char *name, uint32_t *configuration, error *err)
{
    *configuration = name ? study_find(saved, name) : 0;
    if (*configuration != NO_INDEX) {
        return true;
    }
    text_list names = {0};
    for (size_t i = 0; i < saved->configurations.count; i++) {
        text_list_add(&names, saved->configurations.items[i].name);
    }
    size_t index = 0;
    error why = {0};
    options_choose(name, &names, &index, &why);
    error_set(err, "%s has no variant '%s'%s%s", saved->directory, name, names.count ? ": " : "",
              names.count ? why.message : "");
    error_clear(&why);
    text_list_free(&names);
    return false;
}

study_view_options viewing_study_options(const viewing *settings, uint32_t configuration)
{
    return (study_view_options){
        {&settings->debug_roots, &settings->source_moves, &settings->report.categories},
        configuration,
        settings->top};
}

static char *choose_run(const viewing *settings, const study *saved, error *err)
{
    if (settings->has_run) {
        if (settings->run >= saved->runs.count) {
            error_set(err, "--run %ju: %s has %zu finished run%s, numbered from 0",
                      (uintmax_t)settings->run, saved->directory, saved->runs.count,
                      text_plural(saved->runs.count));
            return NULL;
        }
        return study_run_path(saved, settings->run, "");
    }
    uint32_t configuration = 0;
    run_list numbers = {0};
    char *path = viewing_find_variant(saved, settings->variant, &configuration, err) &&
                         study_views_find_runs(saved, configuration, &numbers, err)
                     ? study_run_path(saved, study_views_median_run(saved, &numbers), "")
                     : NULL;
    ARRAY_FREE(&numbers);
    return path;
}

static char *find_experiment(const viewing *settings, const char *directory, error *err)
{
    if (study_exists(directory)) {
        study *saved = study_read(directory, err);
        char *path = saved ? choose_run(settings, saved, err) : NULL;
        study_free(saved);
        return path;
    }
    if (settings->run || settings->variant) {
        error_set(err, "--run and --variant choose within a study, and %s is none", directory);
        return NULL;
    }
    return text_copy(directory);
}

profile *viewing_load(const viewing *settings, const char *directory, error *err)
{
    char *path = find_experiment(settings, directory, err);
    profile *loaded =
        path ? profile_load(&(profile_options){path, &settings->debug_roots,
                                               &settings->source_moves, settings->from_ns,
                                               settings->to_ns, settings->wanted == &HTML_FORMAT},
                            err)
             : NULL;
    free(path);
    return loaded;
}

static void log_warnings(const profile_warning *warnings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        log_line("warning: %s", warnings[i].message);
    }
}

bool viewing_write_whole(const viewing *settings, const whole_result *result, error *err)
{
    const char *name = settings->output ? settings->output : "the output";
    if (settings->wanted->is_binary && !settings->output && isatty(STDOUT_FILENO)) {
        return error_set(err, "--format %s is not for a terminal. Name a file with -o",
                         settings->wanted->name);
    }
    if (settings->output && !experiment_check_output(settings->output, err)) {
        return false;
    }
    FILE *file = settings->output ? fopen(settings->output, "we") : stdout;
    if (!file) {
        return error_set(err, "cannot write %s: %s. Choose another file with -o", name,
                         strerror(errno));
    }
    if (settings->wanted == &TEXT_FORMAT && text_ends_with(name, ".html")) {
        log_line("note: %s gets plain text. For a page, add %s", name,
                 settings->is_for_maqao ? "of=html" : "--format html");
    }
    render_target target = terminal_target(file);
    target.top = settings->top;
    target.is_maqao_csv = settings->is_for_maqao;
    render_whole(settings->wanted, result, &target);
    bool is_written = fflush(file) == 0 && !ferror(file);
    is_written = (file == stdout || fclose(file) == 0) && is_written;
    if (!is_written) {
        error_set_errno(err, "cannot write %s", name);
    }
    const report *made = result->run ? result->run : result->lead->run;
    if (made && !settings->wanted->shows_warnings) {
        log_warnings(made->loaded->warnings.items, made->loaded->warnings.count);
    }
    if (result->lead && !settings->wanted->shows_warnings) {
        log_warnings(result->lead->warnings.items, result->lead->warnings.count);
    }
    return is_written;
}

bool viewing_write_page(const viewing *settings, const page *sheet, error *err)
{
    return viewing_write_whole(settings, &(whole_result){.lead = sheet}, err);
}

void viewing_free(viewing *settings)
{
    text_list_free(&settings->debug_roots);
    text_list_free(&settings->source_moves);
    category_table_free(&settings->report.categories);
    ARRAY_FREE(&settings->ranks);
}
