#include "cli/maqao/layout.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "store/experiment.h"
#include "store/study.h"

#define TOOLS "tools"
#define RUN_PREFIX "lprof_npsu_run_"
/* It also keeps the folder alive where empty ones are dropped, as in git. */
#define NOTE_FILE "loopscope.txt"
#define NOTE                                                                                       \
    "This folder stands for a run in the directory two levels up, which has the data.\n"           \
    "'loopscope lprof -df xp=THIS_FOLDER' shows it.\n"

char *layout_make_dated(const char *prefix)
{
    char date[sizeof "2026-12-31_23-59-59"];
    time_t now = time(NULL);
    struct tm parts;
    strftime(date, sizeof date, "%Y-%m-%d_%H-%M-%S", localtime_r(&now, &parts));
    char *name = text_format("%s_%s", prefix, date);
    for (unsigned attempt = 2; mkdir(name, 0777) != 0 && errno == EEXIST; attempt++) {
        free(name);
        name = text_format("%s_%s-%u", prefix, date, attempt);
    }
    return name;
}

static bool read_number(const char *name, uint64_t *number)
{
    return text_starts_with(name, RUN_PREFIX) &&
           text_to_unsigned(name + strlen(RUN_PREFIX), number);
}

static void remove_runs(const char *tools)
{
    text_list names = {0};
    file_list_directory(tools, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *folder = text_format("%s/%s", tools, names.items[i]);
        char *note = text_format("%s/" NOTE_FILE, folder);
        uint64_t number = 0;
        if (read_number(names.items[i], &number) && unlink(note) == 0) {
            rmdir(folder);
        }
        free(note);
        free(folder);
    }
    text_list_free(&names);
}

void layout_set_runs(const char *directory, size_t count)
{
    char *tools = text_format("%s/" TOOLS, directory);
    remove_runs(tools);
    bool is_made = true;
    for (size_t i = 0; is_made && i < count; i++) {
        char *folder = text_format("%s/" RUN_PREFIX "%zu", tools, i);
        char *note = text_format("%s/" NOTE_FILE, folder);
        is_made = file_make_directories(folder) && file_replace(note, NOTE, strlen(NOTE));
        if (!is_made) {
            log_line("warning: cannot make %s: %s", folder, strerror(errno));
        }
        free(note);
        free(folder);
    }
    free(tools);
}

void layout_copy_report(const char *directory, const char *program)
{
    char *path = experiment_report_path(directory);
    char *folder =
        text_format("%s/" REPORT_COPIES "/%s_one_html", directory, text_base_name(program));
    char *copy = text_format("%s/" REPORT_COPY, folder);
    size_t size = 0;
    char *page = file_read(path, SIZE_MAX, &size);
    if (page && !(file_make_directories(folder) && file_replace(copy, page, size))) {
        log_line("warning: cannot write %s: %s", copy, strerror(errno));
    }
    free(page);
    free(copy);
    free(folder);
    free(path);
}

/* Takes the last name off the path, and returns it as a new string. */
static char *take_last_name(char *path)
{
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/';) {
        path[--end] = '\0';
    }
    char *start = path + (text_base_name(path) - path);
    char *name = text_copy(start);
    *start = '\0';
    return name;
}

static char *find_run(const char *path, const char *directory, uint64_t number, error *err)
{
    bool is_study = study_exists(directory);
    study *saved = is_study ? study_read(directory, err) : NULL;
    size_t count = saved ? saved->runs.count : 1;
    char *found = NULL;
    if (is_study && !saved) {
        return NULL;
    }
    if (number < count) {
        found = saved ? study_run_path(saved, number, "") : text_copy(directory);
    } else {
        error_set(err, "%s: there %s only %zu finished run%s, numbered from 0", path,
                  count == 1 ? "is" : "are", count, text_plural(count));
    }
    study_free(saved);
    return found;
}

char *layout_resolve(const char *path, error *err)
{
    char *real = realpath(path, NULL);
    char *directory = real ? real : file_absolute_path(path);
    char *name = take_last_name(directory);
    char *parent = take_last_name(directory);
    uint64_t number = 0;
    marker own;
    bool is_stand_in =
        read_number(name, &number) && text_equal(parent, TOOLS) && !marker_read(path, &own);
    if (is_stand_in && directory[1]) {
        directory[strlen(directory) - 1] = '\0';
    }
    char *found = is_stand_in ? find_run(path, directory, number, err) : text_copy(path);
    free(parent);
    free(name);
    free(directory);
    return found;
}
