#include "store/experiment.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text_pool.h"
#include "store/count_file.h"
#include "store/stream_reader.h"
#include "store/study.h"

enum {
    IDENTITY_LENGTH_LIMIT = 200,
    COPY_STEP = 1 << 20,
    SOURCE_ROOM = 64 << 20,
    LEAST_SOURCE_COST = 16 << 10
};

#define SOURCE_SUFFIX ".source"

/* An experiment may come from anyone, so its links are not followed. */
static bool is_real_directory(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool list_paths(const char *directory, text_list *paths)
{
    text_list names = {0};
    bool listed = !is_real_directory(directory) || file_list_directory(directory, &names);
    for (size_t i = 0; i < names.count; i++) {
        text_list_take(paths, text_format("%s/%s", directory, names.items[i]));
    }
    text_list_free(&names);
    return listed;
}

static bool check_folder(const char *path, error *err)
{
    return !file_is_link(path) || error_set(err,
                                            "%s is a link, and an experiment's links are not "
                                            "followed. Put a copy of the folder in its place",
                                            path);
}

/* Sorts every stream under nodes/ into those of the run and the others. */
static bool find_streams(const char *directory, const marker *run, text_list *current,
                         text_list *stale, error *err)
{
    char *nodes = text_format("%s/nodes", directory);
    char *prefix = marker_stream_prefix(run);
    text_list hosts = {0};
    text_list files = {0};
    bool listed = list_paths(nodes, &hosts) || error_set_errno(err, "cannot read %s", nodes);
    for (size_t i = 0; listed && i < hosts.count; i++) {
        listed = list_paths(hosts.items[i], &files) ||
                 error_set_errno(err, "cannot read %s", hosts.items[i]);
    }
    /* Beside real folders, a link only makes ranks missing. */
    for (size_t i = 0; listed && files.count == 0 && i <= hosts.count; i++) {
        listed = check_folder(i ? hosts.items[i - 1] : nodes, err);
    }
    for (size_t i = 0; i < files.count; i++) {
        const char *name = text_base_name(files.items[i]);
        if (text_ends_with(name, ".stream")) {
            text_list_add(text_starts_with(name, prefix) ? current : stale, files.items[i]);
        }
    }
    text_list_free(&files);
    text_list_free(&hosts);
    free(prefix);
    free(nodes);
    return listed;
}

bool experiment_is_unstarted(const char *directory)
{
    text_list names = {0};
    bool is_unstarted = file_list_directory(directory, &names);
    for (size_t i = 0; i < names.count; i++) {
        is_unstarted &= text_starts_with(names.items[i], TEMPORARY_PREFIX);
    }
    text_list_free(&names);
    return is_unstarted;
}

static bool explain_missing_marker(const char *directory, error *err)
{
    int cause = errno;
    if (cause == ENOENT && experiment_is_unstarted(directory)) {
        return error_set(err,
                         "%s is not a loopscope experiment so far: it is empty, so nothing was "
                         "recorded yet. A run that is killed in its first moments leaves it so",
                         directory);
    }
    if (cause == ENOENT && access(directory, F_OK) != 0) {
        return error_set(err, "%s does not exist. Give the path that 'loopscope record' printed",
                         directory);
    }
    if (cause == ENOENT || cause == ENOTDIR || cause == EINVAL) {
        return error_set(err,
                         "%s is not a loopscope experiment: it has no valid file named "
                         "'experiment'. Give the path that 'loopscope record' printed",
                         directory);
    }
    return error_set(err, "cannot read %s: %s", directory, strerror(cause));
}

bool experiment_check_folders(const char *directory, const char *node, error *err)
{
    static const char *const FOLDERS[] = {"nodes", "modules", "finishing"};
    bool is_plain = true;
    for (size_t i = 0; is_plain && i < COUNT_OF(FOLDERS); i++) {
        char *path = text_format("%s/%s", directory, FOLDERS[i]);
        is_plain = check_folder(path, err);
        free(path);
    }
    return is_plain && (!node || check_folder(node, err));
}

/* Whether the folder that holds `path` is an experiment or a study, or lies in one. */
static bool is_in_result(const char *path)
{
    char *parent = text_format("%.*s.", (int)(text_base_name(path) - path), path);
    char *folder = realpath(parent, NULL);
    bool is_inside = false;
    for (char *slash; folder && !is_inside && (slash = strrchr(folder, '/')); *slash = '\0') {
        marker run;
        study *saved = study_read(folder, NULL);
        is_inside = saved || marker_read(folder, &run);
        study_free(saved);
    }
    free(folder);
    free(parent);
    return is_inside;
}

bool experiment_check_output(const char *path, error *err)
{
    bool is_plain = true;
    for (size_t end = 0; is_plain && path[end];) {
        end += 1 + strcspn(path + end + 1, "/");
        char *part = text_copy_span(path, end);
        is_plain = !file_is_special(part) || !is_in_result(part) ||
                   error_set(err,
                             "cannot write %s: %s is a link or a special file inside an experiment "
                             "or a study. Remove it, or choose another file with -o",
                             path, part);
        free(part);
    }
    return is_plain;
}

bool experiment_list_streams(const char *directory, text_list *paths, error *err)
{
    marker run;
    bool found = marker_read(directory, &run);
    if (run.format > FORMAT_VERSION) {
        return error_set(err,
                         "%s has a newer format (%ju) than this loopscope reads (%d). Open it "
                         "with the version that recorded it, or a later one",
                         directory, (uintmax_t)run.format, FORMAT_VERSION);
    }
    if (!found) {
        return explain_missing_marker(directory, err);
    }
    text_list stale = {0};
    bool listed = find_streams(directory, &run, paths, &stale, err);
    text_list_free(&stale);
    return listed;
}

char *experiment_find_newest(error *err)
{
    text_list names = {0};
    file_list_directory(".", &names);
    text_list_add(&names, ".");
    const char *newest = NULL;
    uint64_t newest_ns = 0;
    for (size_t i = 0; i < names.count; i++) {
        marker run;
        study *saved = study_exists(names.items[i]) ? study_read(names.items[i], NULL) : NULL;
        uint64_t created_ns = saved ? saved->created_unix_ns : 0;
        if ((saved || marker_read(names.items[i], &run)) &&
            (saved ? created_ns : run.created_unix_ns) >= newest_ns) {
            newest = names.items[i];
            newest_ns = saved ? created_ns : run.created_unix_ns;
        }
        study_free(saved);
    }
    if (!newest) {
        error_set(err, "there is no experiment in this directory. Name one, or make one with "
                       "'loopscope record -- PROGRAM'");
    }
    char *path = text_copy(newest);
    text_list_free(&names);
    return path;
}

static char *kept_path(const char *directory, const char *identity, const char *suffix)
{
    size_t length = strspn(identity, "0123456789abcdefx");
    bool is_plain = length > 0 && length <= IDENTITY_LENGTH_LIMIT && identity[length] == '\0';
    return is_plain ? text_format("%s/modules/%s%s", directory, identity, suffix) : NULL;
}

char *experiment_module_path(const char *directory, const char *identity)
{
    return kept_path(directory, identity, "");
}

char *experiment_report_path(const char *directory)
{
    return text_format("%s%sreport.html", directory, text_ends_with(directory, "/") ? "" : "/");
}

/* Frees the path. */
static void drop_page(char *path)
{
    char head[256] = {0};
    int fd = file_open_regular(path);
    if (fd >= 0 && read(fd, head, sizeof head - 1) > 0 &&
        strstr(head, "<meta name=\"generator\" content=\"loopscope\">")) {
        unlink(path);
    }
    if (fd >= 0) {
        close(fd);
    }
    free(path);
}

void experiment_drop_report(const char *directory)
{
    drop_page(experiment_report_path(directory));
    char *copies = text_format("%s/" REPORT_COPIES, directory);
    text_list folders = {0};
    list_paths(copies, &folders);
    for (size_t i = 0; i < folders.count; i++) {
        if (is_real_directory(folders.items[i])) {
            drop_page(text_format("%s/" REPORT_COPY, folders.items[i]));
            rmdir(folders.items[i]);
        }
    }
    if (folders.count) {
        rmdir(copies);
    }
    text_list_free(&folders);
    free(copies);
}

char *experiment_debug_path(const char *directory, const char *identity)
{
    return kept_path(directory, identity, ".debug");
}

char *experiment_shared_debug_path(const char *directory, const char *identity)
{
    return kept_path(directory, identity, ".dwz");
}

char *experiment_source_path(const char *directory, const char *identity, const char *source)
{
    char *suffix = text_format(".%016" PRIx64 SOURCE_SUFFIX, XXH64(source, strlen(source), 0));
    char *path = kept_path(directory, identity, suffix);
    free(suffix);
    return path;
}

static char *folder_of(const char *path)
{
    return text_copy_span(path, (size_t)(text_base_name(path) - path) - 1);
}

bool experiment_holds(const char *path)
{
    char *modules = folder_of(path);
    struct stat status;
    bool is_held =
        is_real_directory(modules) && lstat(path, &status) == 0 && S_ISREG(status.st_mode);
    free(modules);
    return is_held;
}

/* The floor bounds the number of files. */
uint64_t experiment_source_cost(uint64_t size)
{
    return size < LEAST_SOURCE_COST ? LEAST_SOURCE_COST : size;
}

uint64_t experiment_source_room(const char *directory)
{
    char *modules = text_format("%s/modules", directory);
    text_list kept = {0};
    list_paths(modules, &kept);
    uint64_t room = SOURCE_ROOM;
    for (size_t i = 0; i < kept.count; i++) {
        struct stat status;
        if (text_ends_with(kept.items[i], SOURCE_SUFFIX) && lstat(kept.items[i], &status) == 0) {
            uint64_t cost = experiment_source_cost((uint64_t)status.st_size);
            room -= cost < room ? cost : room;
        }
    }
    text_list_free(&kept);
    free(modules);
    return room;
}

static bool copy_content(int from, int to)
{
    /* copy_file_range() shares blocks where it can, but often refuses to cross file systems. */
    off_t position = 0;
    while (copy_file_range(from, &position, to, NULL, COPY_STEP, 0) > 0) {
    }
    ssize_t sent = 0;
    while ((sent = sendfile(to, from, &position, COPY_STEP)) > 0) {
    }
    return sent == 0;
}

/* An open file or, with no descriptor, bytes. */
typedef struct {
    int fd;
    const void *data;
    size_t size;
    mode_t mode;
} original;

/* The copy is no more readable than the original. */
static bool copy_to(const original *from, const char *path)
{
    int copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (from->mode & 0044) | 0600);
    bool copied = copy >= 0 && (from->fd >= 0 ? copy_content(from->fd, copy)
                                              : file_write_all(copy, from->data, from->size));
    return (copy < 0 || close(copy) == 0) && copied;
}

static bool keep(const original *from, const char *path, uint64_t team)
{
    if (access(path, F_OK) == 0) {
        return true;
    }
    /* Beyond that limit a write raises SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && from->size > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    char *modules = folder_of(path);
    char *temporary = text_format("%s/" TEMPORARY_PREFIX "%016" PRIx64 "-%s", modules, team,
                                  text_base_name(path));
    bool has_directory =
        mkdir(modules, 0777) == 0 || (errno == EEXIST && is_real_directory(modules));
    bool is_copied = has_directory && copy_to(from, temporary);
    bool kept = is_copied ? rename(temporary, path) == 0 : has_directory && errno == EEXIST;
    int cause = errno;
    if (!kept) {
        unlink(temporary);
    }
    free(temporary);
    free(modules);
    errno = cause;
    return kept;
}

bool experiment_keep_file(int fd, const char *path, uint64_t team)
{
    struct stat status;
    return fstat(fd, &status) == 0 &&
           keep(&(original){fd, NULL, (size_t)status.st_size, status.st_mode}, path, team);
}

bool experiment_keep_bytes(const void *data, size_t size, mode_t mode, const char *path)
{
    return keep(&(original){-1, data, size, mode}, path, random_token());
}

static bool collect_identity(void *identities, const record *next)
{
    if (next->kind == RECORD_MODULE) {
        text_pool_add(identities, next->module.identity);
    }
    return true;
}

static void sweep_modules(const char *directory, const text_list *streams)
{
    text_pool identities = {0};
    for (size_t i = 0; i < streams->count; i++) {
        stream_read(streams->items[i], collect_identity, &identities, NULL);
    }
    char *modules = text_format("%s/modules", directory);
    text_list kept = {0};
    list_paths(modules, &kept);
    for (size_t i = 0; i < kept.count; i++) {
        const char *name = text_base_name(kept.items[i]);
        char *identity = text_copy_span(name, strcspn(name, "."));
        if (!*identity || !text_list_contains(&identities.texts, identity)) {
            unlink(kept.items[i]);
        }
        free(identity);
    }
    text_list_free(&kept);
    free(modules);
    text_pool_free(&identities);
}

/* A faster rank may be into the job's next run already. */
static bool has_later_generation(const text_list *streams, const marker *run)
{
    marker next = *run;
    next.generation++;
    char *prefix = marker_stream_prefix(&next);
    bool found = false;
    for (size_t i = 0; i < streams->count; i++) {
        found |= text_starts_with(text_base_name(streams->items[i]), prefix);
    }
    free(prefix);
    return found;
}

void experiment_sweep(const char *directory, const marker *run)
{
    text_list current = {0};
    text_list stale = {0};
    marker found;
    if (marker_read(directory, &found) && marker_same_run(&found, run) &&
        find_streams(directory, run, &current, &stale, NULL) &&
        !has_later_generation(&stale, run)) {
        for (size_t i = 0; i < stale.count; i++) {
            unlink(stale.items[i]);
            *strrchr(stale.items[i], '/') = '\0';
            rmdir(stale.items[i]);
        }
        sweep_modules(directory, &current);
        count_file_remove_folder(directory);
    }
    text_list_free(&stale);
    text_list_free(&current);
}
