#include "flow/source_finder.h"

#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "store/experiment.h"

enum { MAX_FILE_BYTES = 8 << 20 };

typedef struct {
    char *content; /* or NULL */
    size_t size;
    struct stat status;
} reading;

void source_finder_free(source_finder *finder)
{
    ARRAY_FREE(&finder->files);
    index_map_free(&finder->file_by_path);
}

/* The NEW of the move that applies, or NULL. `*rest` is the part of `path` below its OLD. */
static const char *find_move(const text_list *moves, const char *path, const char **rest)
{
    for (size_t i = 0; path && moves && i < moves->count; i++) {
        const char *old = moves->items[i];
        size_t length = strcspn(old, "=");
        const char *new = old + length + 1;
        while (length > 0 && old[length - 1] == '/') {
            length--;
        }
        if (strncmp(path, old, length) == 0 && (path[length] == '/' || !path[length])) {
            *rest = path + length;
            return new;
        }
    }
    return NULL;
}

char *source_finder_move(const text_list *moves, const char *path)
{
    const char *rest = NULL;
    const char *new = find_move(moves, path, &rest);
    return new ? text_format("%s%s", new, rest + (*rest && text_ends_with(new, "/"))) : NULL;
}

static source_file *file_of(source_finder *finder, const char *path)
{
    uint32_t fresh = (uint32_t)finder->files.count;
    XXH128_hash_t hash = XXH3_128bits(path, strlen(path));
    uint32_t index = index_map_intern(&finder->file_by_path, hash.low64, hash.high64, fresh);
    if (index == fresh) {
        ARRAY_PUSH(&finder->files, (source_file){.path = path});
    }
    return &finder->files.items[index];
}

void source_finder_note(source_finder *finder, const char *path)
{
    if (path) {
        file_of(finder, path);
    }
}

/* The times are taken last, so that they cover an edit during the reading. */
static reading read_file(const char *path)
{
    reading found = {0};
    found.content = path ? file_read_stored(path, MAX_FILE_BYTES, &found.size) : NULL;
    if (found.content && stat(path, &found.status) != 0) {
        free(found.content);
        found.content = NULL;
    }
    return found;
}

/* SOURCE_OLDER if there is no checksum. A file is read many times, but summed once. */
static source_standing check_sum(const source_finder *finder, source_file *file,
                                 const reading *found)
{
    uint64_t hash = XXH3_64bits(found->content, found->size) | 1;
    if (hash != file->judged_hash) {
        file->judged_hash = hash;
        file->checksum = finder->code ? binary_check_source(finder->code, file->path,
                                                            found->content, found->size)
                                      : CHECKSUM_ABSENT;
    }
    return file->checksum == CHECKSUM_ABSENT  ? SOURCE_OLDER
           : file->checksum == CHECKSUM_EQUAL ? SOURCE_IDENTICAL
                                              : SOURCE_DIFFERENT;
}

static char *kept_path(const source_finder *finder, const char *path)
{
    return finder->experiment && finder->identity
               ? experiment_source_path(finder->experiment, finder->identity, path)
               : NULL;
}

static source_standing find_kept(const source_finder *finder, source_file *file, reading *found)
{
    char *copy = kept_path(finder, file->path);
    *found = read_file(copy && experiment_holds(copy) ? copy : NULL);
    free(copy);
    return found->content ? check_sum(finder, file, found) : SOURCE_MISSING;
}

/* After `..` and links. */
static bool lies_within(const char *path, const char *folder)
{
    char *real = realpath(path, NULL);
    char *root = realpath(folder, NULL);
    bool is_within = real && root && text_starts_with(real, root) &&
                     (root[1] == '\0' || strchr("/", real[strlen(root)]));
    free(root);
    free(real);
    return is_within;
}

static source_standing judge_times(const source_finder *finder, const reading *found, bool is_moved)
{
    if (finder->built_unix_ns && clock_ns_of(found->status.st_mtim) > finder->built_unix_ns) {
        /* Copying makes a file new, so a moved one is taken on the user's word. */
        return is_moved ? SOURCE_UNVERIFIED : SOURCE_NEWER;
    }
    /* `mv`, `cp -p` and `tar` can put another version there with an old time. */
    bool is_replaced = !is_moved && finder->recorded_unix_ns &&
                       clock_ns_of(found->status.st_ctim) > finder->recorded_unix_ns;
    return is_replaced ? SOURCE_UNVERIFIED : SOURCE_OLDER;
}

static source_standing find_local(const source_finder *finder, source_file *file, reading *found)
{
    const char *rest = NULL;
    const char *folder = find_move(finder->moves, file->path, &rest);
    char *moved = source_finder_move(finder->moves, file->path);
    *found = read_file(moved ? moved : file->path);
    bool is_offered = !finder->is_foreign || (moved && lies_within(moved, folder));
    free(moved);
    if (!found->content) {
        return is_offered ? SOURCE_MISSING : SOURCE_WITHHELD;
    }
    source_standing by_sum = check_sum(finder, file, found);
    source_standing standing = by_sum != SOURCE_OLDER ? by_sum : judge_times(finder, found, folder);
    if (standing == SOURCE_NEWER || standing == SOURCE_DIFFERENT) {
        free(found->content);
        found->content = NULL;
    }
    /* Whether it exists, or has a guessed checksum, is private too. */
    return is_offered ? standing : SOURCE_WITHHELD;
}

static reading find(source_finder *finder, const char *path)
{
    source_file *file = file_of(finder, path);
    reading found = {0};
    file->is_judged = true;
    file->standing = SOURCE_MISSING;
    /* The standard library's headers have no extension, and nor have most private files. */
    if (strchr(text_base_name(path), '.')) {
        file->standing = find_kept(finder, file, &found);
        if (file->standing < SOURCE_OLDER) {
            free(found.content);
            file->standing = find_local(finder, file, &found);
        }
    }
    return found;
}

char *source_finder_read(source_finder *finder, const char *path)
{
    return find(finder, path).content;
}

source_standing source_finder_standing(source_finder *finder, const char *path)
{
    if (!file_of(finder, path)->is_judged) {
        free(source_finder_read(finder, path));
    }
    return file_of(finder, path)->standing;
}

static char *explain_withheld(const source_finder *finder, const char *path)
{
    char *moved = source_finder_move(finder->moves, path);
    char *message = NULL;
    if (moved) {
        message = text_format("%s is not shown: it is not a file inside the folder that "
                              "--source-map gave, and the experiment was recorded elsewhere",
                              moved);
    } else if (path[0] == '/' && !text_starts_with(path, "/usr/")) {
        /* A distribution's libraries have the other paths, and hardly anybody their sources. */
        message = text_format("%s is not shown: the experiment has no copy of it, and was recorded "
                              "elsewhere or by another user. If you have that source, name its "
                              "folder with --source-map OLD=NEW, even if the two are the same",
                              path);
    }
    free(moved);
    return message;
}

char *source_finder_explain(source_finder *finder, const char *path, const char *module_name,
                            const char **code)
{
    /* A system header changes with every upgrade, and its lines are not the user's concern. */
    if (source_finder_is_system_header(path)) {
        return NULL;
    }
    source_standing standing = source_finder_standing(finder, path);
    char *moved = source_finder_move(finder->moves, path);
    const char *name = moved ? moved : path;
    char *message = NULL;
    if (standing == SOURCE_NEWER || standing == SOURCE_DIFFERENT) {
        *code = "source-changed";
        message = text_format(
            "%s %s %s, so its text is not shown. Line numbers are those of the "
            "build, and a loop may start at the first line of its body. Rebuild, "
            "or give the old source with --source-map",
            name, standing == SOURCE_NEWER ? "is newer than" : "differs from its MD5 checksum in",
            module_name);
    } else if (standing == SOURCE_UNVERIFIED) {
        *code = "source-unverified";
        message = text_format("%s may not be the code that ran: it was %s, and %s has no checksum "
                              "of it",
                              name,
                              moved ? "written after the build"
                                    : "replaced, or its attributes changed, after the run",
                              module_name);
    } else if (standing == SOURCE_WITHHELD) {
        *code = "source-withheld";
        message = explain_withheld(finder, path);
    }
    free(moved);
    return message;
}

bool source_finder_keep(source_finder *finder, const char *path, uint64_t *room)
{
    char *copy = kept_path(finder, path);
    reading found = copy && !experiment_holds(copy) ? find(finder, path) : (reading){0};
    bool is_wanted = found.content && file_of(finder, path)->standing >= SOURCE_OLDER;
    uint64_t cost = experiment_source_cost(found.size);
    bool fits = !is_wanted || cost <= *room;
    if (is_wanted && fits) {
        *room -= cost;
        experiment_keep_bytes(found.content, found.size, found.status.st_mode, copy);
    }
    free(found.content);
    free(copy);
    return fits;
}

bool source_finder_is_system_header(const char *file)
{
    static const char *const PARTS[] = {
        "/usr/include/",   "/usr/local/include/", "/include/c++/",      "/lib/gcc/",
        "/lib/gcc-cross/", "/lib/clang/",         "-linux-gnu/include/"};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        if (strstr(file, PARTS[i])) {
            return true;
        }
    }
    return false;
}

source_frame source_finder_place(const source_frames *frames)
{
    source_frame place = {0};
    for (size_t i = 0; i < frames->count; i++) {
        const source_position *position = &frames->items[i].position;
        if (position->file && position->line) {
            place = frames->items[i];
            if (!source_finder_is_system_header(position->file)) {
                break;
            }
        }
    }
    return place;
}
