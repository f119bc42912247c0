/* The forms that run no program. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/maqao/forms.h"
#include "cli/maqao/layout.h"
#include "profile/group.h"
#include "store/experiment.h"
#include "store/study.h"

static int fail(error *err)
{
    log_line("%s", err->message);
    error_clear(err);
    return STATUS_FAILURE;
}

/* The translation's words go after these, which it frees. */
static int call(int (*command)(char *const *words), text_list *words, const translation *made,
                const char *operand)
{
    text_list_add_all(words, &made->words);
    if (operand) {
        text_list_add(words, "--");
        text_list_add(words, operand);
    }
    int status = command(words->items);
    text_list_free(words);
    return status;
}

static const char *format_of(const translation *made)
{
    const char *format = request_value(&made->request, KEY_FORMAT);
    return format ? format : "text";
}

/* op= names the file, or a directory for it if it is one, ends with a slash, or must hold several.
 * `usual` is the file without op=, or NULL for standard output. */
static bool add_output(const translation *made, const char *stem, bool is_one_of_several,
                       const char *usual, text_list *words)
{
    const char *format = format_of(made);
    const char *path = request_value(&made->request, KEY_OUTPUT);
    text_list_take(words, text_format("--format=%s", format));
    text_list_add(words, "--maqao");
    if (!path) {
        text_list_take(words, text_format("--output=%s", usual ? usual : "-"));
        return true;
    }
    char *folder = text_format("%s%s", path, text_ends_with(path, "/") ? "" : "/");
    bool is_folder = is_one_of_several || text_equal(folder, path) || access(folder, F_OK) == 0;
    bool is_ready = !is_folder || file_make_directories(folder);
    if (!is_ready) {
        log_line("cannot make %s: %s. Choose another place with op=", path, strerror(errno));
        text_list_free(words);
    } else if (is_folder) {
        text_list_take(words, text_format("--output=%s%s.%s", folder, stem,
                                          text_equal(format, "text") ? "txt" : format));
    } else {
        text_list_take(words, text_format("--output=%s", path));
    }
    free(folder);
    return is_ready;
}

/* Says which file it wrote, since the user may not have named it. */
static int write_with(int (*command)(char *const *words), text_list *words, const translation *made,
                      const char *operand)
{
    char *file = text_copy(*ARRAY_LAST(words) + strlen("--output="));
    int status = call(command, words, made, operand);
    if (status == 0 && !text_equal(file, "-")) {
        log_line("wrote %s", file);
    }
    free(file);
    return status;
}

static int show_table(const translation *made, const char *directory, const char *view,
                      group_level level, bool is_one_of_several)
{
    text_list words = {0};
    text_list_take(&words, text_format("--view=%s", view));
    text_list_take(&words, text_format("--by=%s", GROUP_LEVEL_NAMES[level]));
    text_list_add(&words, "--top=0");
    char *stem = text_format("%s_%s", view, GROUP_LEVEL_NAMES[level]);
    bool is_ready = add_output(made, stem, is_one_of_several, NULL, &words);
    free(stem);
    return is_ready ? write_with(command_report, &words, made, directory) : STATUS_FAILURE;
}

static int show_each_table(const translation *made, const char *directory)
{
    static const key_id LEVEL_KEYS[LEVEL_COUNT] = {[LEVEL_NODE] = KEY_BY_NODE,
                                                   [LEVEL_PROCESS] = KEY_BY_PROCESS,
                                                   [LEVEL_THREAD] = KEY_BY_THREAD};
    const maqao_request *request = &made->request;
    const char *const views[] = {request_value(request, KEY_FUNCTIONS) ? "functions" : NULL,
                                 request_value(request, KEY_LOOPS) ? "loops" : NULL};
    group_level levels[LEVEL_COUNT] = {LEVEL_CLUSTER};
    size_t level_count = 0;
    for (group_level level = LEVEL_NODE; level < LEVEL_COUNT; level++) {
        if (request_value(request, LEVEL_KEYS[level])) {
            levels[level_count++] = level;
        }
    }
    bool are_several = level_count > 1 || (views[0] && views[1]);
    if (are_several && !text_equal(format_of(made), "text") &&
        !request_value(request, KEY_OUTPUT)) {
        log_line("of=%s holds one table. Ask for one, or give them a directory with op=DIR",
                 format_of(made));
        return STATUS_USAGE;
    }
    int status = 0;
    for (size_t view = 0; view < COUNT_OF(views); view++) {
        for (size_t i = 0; views[view] && status == 0 && (i == 0 || i < level_count); i++) {
            status = show_table(made, directory, views[view], levels[i], are_several);
        }
    }
    return status;
}

/* The page has every table at every level. */
static int show_page(const translation *made, const char *directory)
{
    text_list words = {0};
    char *usual = experiment_report_path(directory);
    bool is_ready = add_output(made, "index", false, usual, &words);
    free(usual);
    return is_ready ? write_with(command_report, &words, made, directory) : STATUS_FAILURE;
}

int form_show_tables(const translation *made)
{
    error err = {0};
    char *directory =
        made->experiment ? layout_resolve(made->experiment, &err) : experiment_find_newest(&err);
    if (!directory) {
        return fail(&err);
    }
    int status = text_equal(format_of(made), "html") ? show_page(made, directory)
                                                     : show_each_table(made, directory);
    free(directory);
    return status;
}

int form_explain(const translation *made)
{
    text_list words = {0};
    const char *usual = text_equal(format_of(made), "html") ? "cqa.html" : NULL;
    return add_output(made, "cqa", false, usual, &words)
               ? write_with(command_explain, &words, made, NULL)
               : STATUS_FAILURE;
}

/* Prints the comparison, and writes its page. */
static int compare_pair(const translation *made, const char *before, const char *after,
                        const char *directory, const char *page)
{
    int status = 0;
    for (int pass = 0; status == 0 && pass < 2; pass++) {
        text_list words = {0};
        if (pass == 1) {
            file_make_directories(directory);
            text_list_add(&words, "--format=html");
            text_list_take(&words, text_format("--output=%s", page));
        }
        text_list_add(&words, "--");
        text_list_add(&words, before);
        text_list_add(&words, after);
        status = call(command_compare, &words, made, NULL);
    }
    if (status == 0) {
        log_line("the report is in %s", page);
    }
    return status;
}

static bool check_room(const translation *made, const char *directory, error *err)
{
    marker run;
    if (marker_read(directory, &run) || study_exists(directory)) {
        return error_set(err, "%s holds runs, so it is left alone. Choose another xp=", directory);
    }
    char *page = experiment_report_path(directory);
    bool is_free = request_value(&made->request, KEY_REPLACE) || access(page, F_OK) != 0 ||
                   error_set(err, "%s exists. Add --replace, or choose another xp=", page);
    free(page);
    return is_free;
}

int form_compare(const translation *made)
{
    error err = {0};
    char *directory =
        made->experiment ? text_copy(made->experiment) : layout_make_dated("maqao_comparison");
    text_list sides = {0};
    bool is_sound = check_room(made, directory, &err);
    for (size_t i = 0; is_sound && i < made->inputs.count; i++) {
        char *side = layout_resolve(made->inputs.items[i], &err);
        is_sound = side;
        text_list_add(&sides, side ? side : "");
        free(side);
    }
    int status = is_sound ? 0 : fail(&err);
    for (size_t i = 1; status == 0 && i < sides.count; i++) {
        char *page = i == 1 ? experiment_report_path(directory)
                            : text_format("%s/report_%zu.html", directory, i);
        status = compare_pair(made, sides.items[0], sides.items[i], directory, page);
        free(page);
    }
    if (!made->experiment) {
        rmdir(directory); /* if it stayed empty */
    }
    text_list_free(&sides);
    free(directory);
    return status;
}
