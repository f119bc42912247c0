#include "study/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "store/marker.h"
#include "store/record.h"
#include "study/removal.h"

void folder_discard(const study *saved)
{
    removal_of_study(saved);
    rmdir(saved->directory);
}

static char *make_dated_directory(study_kind kind, error *err)
{
    char date[32];
    time_t now = time(NULL);
    struct tm parts;
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&now, &parts));
    char *name = text_format("loopscope-%s-%s", STUDY_KIND_NAMES[kind], date);
    for (unsigned attempt = 2; mkdir(name, 0777) != 0; attempt++) {
        if (errno != EEXIST) {
            error_set_errno(err, "cannot make %s; choose another place with -o", name);
            free(name);
            return NULL;
        }
        free(name);
        name = text_format("loopscope-%s-%s-%u", STUDY_KIND_NAMES[kind], date, attempt);
    }
    return name;
}

/* Where the file system has no locks, the user is trusted. */
static bool take_lock(const char *directory, int *lock, error *err)
{
    *lock =
        file_make_directories(directory) ? open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (*lock < 0) {
        return error_set_errno(err, "cannot use %s as the study's directory", directory);
    }
    return flock(*lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           error_set(err, "another loopscope is at work in %s. Wait for it, or choose another -o",
                     directory);
}

bool folder_yield(const char *directory, error *err)
{
    int lock = -1;
    study *found = take_lock(directory, &lock, err) ? study_read(directory, err) : NULL;
    bool is_done = found;
    if (found) {
        removal_of_study(found);
        is_done = marker_write(directory, &(marker){FORMAT_VERSION, 0, 1, 0}, true) ||
                  error_set_errno(err, "cannot replace the study in %s", directory);
    }
    study_free(found);
    if (lock >= 0) {
        close(lock);
    }
    return is_done;
}

static bool is_empty(const char *directory)
{
    text_list names = {0};
    bool is_listed = file_list_directory(directory, &names);
    size_t count = names.count;
    text_list_free(&names);
    return is_listed && count == 0;
}

/* Builds that were made elsewhere are made again, so that no program is run out of a copy. */
static study *adopt(study *saved)
{
    char *inside = text_format("%s/.", saved->directory);
    uint64_t number = file_birthmark(inside);
    const char *birthmark = text_pool_take(&saved->texts, text_format("%016" PRIx64, number));
    bool is_copy = !number || !text_equal(birthmark, saved->birthmark);
    for (size_t i = 0; is_copy && !saved->is_finished && i < saved->configurations.count; i++) {
        study_configuration *own = &saved->configurations.items[i];
        own->code = own->status == OUTCOME_OK ? NULL : own->code;
    }
    saved->birthmark = birthmark;
    free(inside);
    return saved;
}

static study *begin(const study_plan *plan, const char *directory, const char *fingerprint,
                    error *err)
{
    study *saved = adopt(study_new(directory, plan->kind));
    saved->created_unix_ns = clock_now_ns(CLOCK_REALTIME);
    saved->plan = text_pool_add(&saved->texts, fingerprint);
    saved->is_weak = plan->is_weak;
    saved->is_checked = plan->check;
    saved->has_metric = plan->metric;
    saved->higher_is_better = plan->higher_is_better;
    const text_list *command =
        plan->command.count ? &plan->command : &plan->variants.items[0].command;
    for (size_t i = 0; i < command->count; i++) {
        text_list_add(&saved->command, command->items[i]);
    }
    if (!study_write(saved, err)) {
        study_free(saved);
        return NULL;
    }
    return saved;
}

static bool may_resume(const study_plan *plan, const study *found, const char *fingerprint,
                       error *err)
{
    if (!text_equal(found->plan, fingerprint)) {
        return error_set(err,
                         "%s holds a study with other options. Choose another -o, or add "
                         "--replace",
                         found->directory);
    }
    return !found->is_finished || plan->resume ||
           error_set(err,
                     "%s holds this study, finished. See it with 'loopscope report', or add "
                     "--replace to run it again",
                     found->directory);
}

/* A folder in which the new study would write is the user's, unless the old one made it. */
static bool has_room(const study_plan *plan, const char *directory, const study *found, error *err)
{
    bool builds_anew = plan->kind == STUDY_TUNE && !(found && found->kind == STUDY_TUNE);
    const char *const names[] = {found ? NULL : "runs", found ? NULL : "warm-up",
                                 found ? NULL : STUDY_FILE, builds_anew ? "builds" : NULL};
    text_list present = {0};
    file_list_directory(directory, &present);
    bool is_free = true;
    for (size_t i = 0; is_free && i < COUNT_OF(names); i++) {
        is_free = !names[i] || !text_list_contains(&present, names[i]) ||
                  error_set(err,
                            "%s/%s is not loopscope's, and is in the study's way. Move it, or "
                            "choose another -o",
                            directory, names[i]);
    }
    text_list_free(&present);
    return is_free;
}

static bool clear(const study_plan *plan, const char *directory, const study *found, error *err)
{
    if (!has_room(plan, directory, found, err)) {
        return false;
    }
    if (found) {
        removal_of_study(found);
    } else {
        removal_of_experiment(directory);
    }
    return true;
}

static study *take_over(const study_plan *plan, const char *directory, const char *fingerprint,
                        error *err)
{
    marker run;
    bool is_experiment = marker_read(directory, &run);
    study *found = !is_experiment && study_exists(directory) ? study_read(directory, err) : NULL;
    if (plan->replace && (found || is_experiment)) {
        bool is_clear = clear(plan, directory, found, err);
        study_free(found);
        return is_clear ? begin(plan, directory, fingerprint, err) : NULL;
    }
    if (found && may_resume(plan, found, fingerprint, err)) {
        return adopt(found);
    }
    if (is_experiment) {
        error_set(err, "%s holds an experiment. Choose another -o, or add --replace", directory);
    } else if (is_empty(directory)) {
        return begin(plan, directory, fingerprint, err);
    } else if (!study_exists(directory)) {
        error_set(err, "%s holds other files, and is no study. Choose another -o", directory);
    }
    study_free(found);
    return NULL;
}

study *folder_open(const study_plan *plan, int *lock, error *err)
{
    *lock = -1;
    char *directory =
        plan->directory ? text_copy(plan->directory) : make_dated_directory(plan->kind, err);
    char *fingerprint = plan_fingerprint(plan);
    study *saved = directory && take_lock(directory, lock, err)
                       ? take_over(plan, directory, fingerprint, err)
                       : NULL;
    free(fingerprint);
    free(directory);
    return saved;
}

/* A name in modules/ is the identity of its content. Failure only costs space. */
void folder_share_modules(const study *saved, const char *experiment)
{
    char *pool = text_format("%s/modules", saved->directory);
    char *own = text_format("%s/modules", experiment);
    char *temporary = text_format("%s/" TEMPORARY_PREFIX "link", own);
    text_list names = {0};
    bool is_ready = !file_is_link(pool) && !file_is_link(own) && file_make_directories(pool) &&
                    file_list_directory(own, &names);
    for (size_t i = 0; is_ready && i < names.count; i++) {
        char *copy = text_format("%s/%s", own, names.items[i]);
        char *shared = text_format("%s/%s", pool, names.items[i]);
        if (link(copy, shared) != 0 && errno == EEXIST && link(shared, temporary) == 0) {
            rename(temporary, copy);
            unlink(temporary);
        }
        free(shared);
        free(copy);
    }
    text_list_free(&names);
    free(temporary);
    free(own);
    free(pool);
}
