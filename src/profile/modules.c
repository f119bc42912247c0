/* Finds the binaries of a run: the copy kept in the experiment, else the original if it is still
 * the same build. Another build is never accepted. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "binary/elf_file.h"
#include "binary/identity.h"
#include "profile/passes.h"
#include "store/experiment.h"

static const off_t DEBUG_FILE_LIMIT = (off_t)4 << 30;

typedef struct {
    profile *loaded;
    const profile_options *options;
    /* The identities of the files that were hashed, since many modules may name one. */
    index_map hash_by_file;
    text_list hashes;
} opener;

static const char *hash_of(opener *self, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0) {
        return NULL;
    }
    uint32_t fresh = (uint32_t)self->hashes.count;
    uint32_t index = index_map_intern(&self->hash_by_file, status.st_ino,
                                      status.st_dev + ((uint64_t)status.st_size << 32), fresh);
    if (index == fresh) {
        text_list_take(&self->hashes, identity_of_file(fd));
    }
    return self->hashes.items[index];
}

static bool is_build(opener *self, const char *path, const char *identity)
{
    int fd = file_open_stored(path);
    if (fd < 0) {
        return false;
    }
    char *build_id = identity_build_id(fd);
    bool same =
        text_equal(!build_id && identity[0] == 'x' ? hash_of(self, fd) : build_id, identity);
    free(build_id);
    close(fd);
    return same;
}

/* The recorded path may be that of any local file, which is then read no further. */
static bool is_elf(const char *path)
{
    elf_file *file = elf_file_open(path, NULL);
    bool opens = file;
    elf_file_close(file);
    return opens;
}

/* So that the report survives a rebuild, and works on another machine. Failure is no harm. */
static void keep_file(const profile *loaded, const char *original, const char *copy)
{
    int fd = original && loaded->keeps_binaries ? file_open_stored(original) : -1;
    if (fd >= 0) {
        experiment_keep_file(fd, copy, random_token());
        close(fd);
    }
}

static void open_module(opener *self, profile_module *module)
{
    profile *loaded = self->loaded;
    const profile_options *options = self->options;
    char *kept =
        module->identity ? experiment_module_path(loaded->directory, module->identity) : NULL;
    char *debug = kept ? experiment_debug_path(loaded->directory, module->identity) : NULL;
    char *shared = kept ? experiment_shared_debug_path(loaded->directory, module->identity) : NULL;
    const char *candidates[] = {kept, module->path};
    error err = {0};
    for (size_t i = 0; kept && i < 2 && !module->code; i++) {
        if ((i == 0 || is_elf(candidates[i])) && is_build(self, candidates[i], module->identity)) {
            module->code = binary_open(&(binary_options){.path = candidates[i],
                                                         .original_path = module->path,
                                                         .name = module->name,
                                                         .kept_debug_path = debug,
                                                         .kept_shared_path = shared,
                                                         .debug_roots = options->debug_roots},
                                       &err);
        }
        if (module->code) {
            keep_file(loaded, candidates[i], kept); /* a killed recorder may not have got to it */
        }
    }
    if (module->code) {
        module->loops = loop_finder_new(module->code, &module->sources);
    } else if (err.message) {
        profile_warn(loaded, "unreadable-binary", "%s. The time in %s is under [unknown]",
                     err.message, module->name);
    } else if (module->identity) {
        profile_warn(loaded, "missing-binary",
                     "the experiment has no copy of %s, and the file there is gone or is another "
                     "build, so its time is under [unknown]. Put the recorded build back",
                     module->path);
    } else {
        profile_warn(loaded, "missing-binary",
                     "%s could not be read while the program ran, so its time is under [unknown]",
                     module->path);
    }
    error_clear(&err);
    free(shared);
    free(debug);
    free(kept);
}

void profile_open_modules(profile *loaded, const profile_options *options)
{
    opener self = {.loaded = loaded, .options = options};
    for (size_t i = 0; i < loaded->modules.count; i++) {
        if (loaded->modules.items[i].kind == MODULE_FILE) {
            open_module(&self, &loaded->modules.items[i]);
        }
    }
    index_map_free(&self.hash_by_file);
    text_list_free(&self.hashes);
}

/* A copy that was passed over for `found` is damaged, or has only symbols. Frees `copy`. */
static void keep_debug_file(const profile *loaded, const char *found, char *copy)
{
    struct stat status;
    if (loaded->keeps_binaries && found && !text_equal(found, copy) && stat(found, &status) == 0 &&
        status.st_size <= DEBUG_FILE_LIMIT) {
        struct stat kept;
        if (experiment_holds(copy) && stat(copy, &kept) == 0 && kept.st_size != status.st_size) {
            unlink(copy);
        }
        keep_file(loaded, found, copy);
    }
    free(copy);
}

void profile_review_modules(profile *loaded)
{
    for (size_t i = 0; i < loaded->modules.count; i++) {
        const profile_module *module = &loaded->modules.items[i];
        if (!module->code) {
            continue;
        }
        keep_debug_file(loaded, binary_debug_path(module->code),
                        experiment_debug_path(loaded->directory, module->identity));
        keep_debug_file(loaded, binary_shared_debug_path(module->code),
                        experiment_shared_debug_path(loaded->directory, module->identity));
        const text_list *warnings = binary_warnings(module->code);
        for (size_t j = 0; j < warnings->count; j++) {
            profile_warn(loaded, "debug-info", "%s", warnings->items[j]);
        }
    }
}
