#include "study/removal.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "store/experiment.h"

#define HEX "[0-9a-f]"
#define TOKEN "[0-9a-fx]" HEX HEX HEX HEX HEX HEX "+(" HEX ")"
#define NUMBER "+([0-9])"

static bool is_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* The files that match, and the folders on the way that are then empty. No link is followed. */
static void remove_matching(const char *directory, const char *pattern)
{
    const char *slash = strchr(pattern, '/');
    char *first = text_copy_span(pattern, strcspn(pattern, "/"));
    text_list names = {0};
    file_list_directory(directory, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = text_format("%s/%s", directory, names.items[i]);
        bool matches = fnmatch(first, names.items[i], FNM_EXTMATCH) == 0;
        if (matches && !slash) {
            unlink(path);
        } else if (matches && is_folder(path)) {
            remove_matching(path, slash + 1);
            rmdir(path);
        }
        free(path);
    }
    text_list_free(&names);
    free(first);
}

static void remove_data(const char *directory)
{
    static const char *const PATTERNS[] = {
        "nodes/*/" TOKEN "-*.stream", "modules/" TOKEN "?(.debug|.dwz|.*.source)",
        "modules/" TEMPORARY_PREFIX "*", "finishing/" TOKEN "-*/", TEMPORARY_PREFIX "*"};
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++) {
        remove_matching(directory, PATTERNS[i]);
    }
    experiment_drop_report(directory);
}

void removal_of_run(const char *path)
{
    marker run;
    text_list names = {0};
    if (is_folder(path) && marker_read(path, &run)) {
        remove_data(path);
        if (file_list_directory(path, &names) && names.count == 1) {
            marker_remove(path);
        }
    }
    rmdir(path);
    text_list_free(&names);
}

void removal_of_warm_up(const char *directory)
{
    char *path = text_format("%s/warm-up/run", directory);
    removal_of_run(path);
    remove_matching(directory, "warm-up/run.std@(out|err)");
    free(path);
}

/* The marks go last, so that what an interruption leaves can still be replaced. */
void removal_of_experiment(const char *directory)
{
    remove_data(directory);
    marker_remove(directory);
}

void removal_of_study(const study *saved)
{
    /* One more run may have been under way. */
    for (size_t i = 0; i <= saved->runs.count; i++) {
        char *path = study_run_path(saved, i, "");
        removal_of_run(path);
        free(path);
    }
    for (size_t i = 0; saved->kind == STUDY_TUNE && i < saved->configurations.count; i++) {
        char *path = study_build_path(saved, i, "");
        file_remove_tree(path);
        free(path);
    }
    if (saved->kind == STUDY_TUNE) {
        remove_matching(saved->directory, "builds/" NUMBER ".log");
    }
    remove_matching(saved->directory, "runs/" NUMBER ".std@(out|err)");
    removal_of_warm_up(saved->directory);
    remove_data(saved->directory);
    remove_matching(saved->directory, STUDY_FILE);
}
