/* Finds the binaries of a run: the copy kept in the experiment, else the original if it is still
 * the same build. Another build is never accepted. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "binary/identity.h"
#include "profile/passes.h"
#include "store/experiment.h"

static bool is_build(const char *path, const char *identity)
{
    int fd = path ? file_open_regular(path) : -1;
    if (fd < 0) {
        return false;
    }
    char *found = identity_of_file(fd);
    bool same = text_equal(found, identity);
    free(found);
    close(fd);
    return same;
}

/* So that the report survives a rebuild, and works on another machine. Failure is no harm. */
static void keep_file(const profile *loaded, const char *original, const char *copy)
{
    struct stat status;
    bool is_ours = stat(loaded->directory, &status) == 0 && status.st_uid == geteuid();
    int fd = original && is_ours && loaded->keeps_binaries ? file_open_regular(original) : -1;
    if (fd >= 0) {
        experiment_keep_file(fd, copy, random_token());
        close(fd);
    }
}

static void open_module(profile *loaded, profile_module *module, const profile_options *options)
{
    char *kept =
        module->identity ? experiment_module_path(loaded->directory, module->identity) : NULL;
    char *debug = kept ? experiment_debug_path(loaded->directory, module->identity) : NULL;
    const char *candidates[] = {kept, module->path};
    error err = {0};
    for (size_t i = 0; kept && i < 2 && !module->code; i++) {
        if (is_build(candidates[i], module->identity)) {
            module->code = binary_open(&(binary_options){.path = candidates[i],
                                                         .original_path = module->path,
                                                         .name = module->name,
                                                         .kept_debug_path = debug,
                                                         .debug_roots = options->debug_roots},
                                       &err);
        }
        if (module->code) {
            keep_file(loaded, candidates[i], kept); /* a killed recorder may not have got to it */
        }
    }
    if (module->code) {
        module->sources.moves = options->source_moves;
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
    free(debug);
    free(kept);
}

void profile_open_modules(profile *loaded, const profile_options *options)
{
    for (size_t i = 0; i < loaded->modules.count; i++) {
        if (loaded->modules.items[i].kind == MODULE_FILE) {
            open_module(loaded, &loaded->modules.items[i], options);
        }
    }
}

static void keep_debug_file(const profile *loaded, const profile_module *module)
{
    char *debug = experiment_debug_path(loaded->directory, module->identity);
    keep_file(loaded, binary_debug_path(module->code), debug);
    free(debug);
}

static void warn_of_changed_sources(profile *loaded, const profile_module *module)
{
    const text_list *changed = &module->sources.changed;
    /* A system header changes with every upgrade, and its lines are not the user's concern. */
    for (size_t i = 0; i < changed->count; i++) {
        if (!text_starts_with(changed->items[i], "/usr/")) {
            profile_warn(loaded, "source-changed",
                         "%s is newer than %s. Line numbers are those of the recorded build, and a "
                         "loop may start at the first line of its body",
                         changed->items[i], module->name);
            return;
        }
    }
}

void profile_review_modules(profile *loaded)
{
    for (size_t i = 0; i < loaded->modules.count; i++) {
        const profile_module *module = &loaded->modules.items[i];
        if (!module->code) {
            continue;
        }
        keep_debug_file(loaded, module);
        warn_of_changed_sources(loaded, module);
        const text_list *warnings = binary_warnings(module->code);
        for (size_t j = 0; j < warnings->count; j++) {
            profile_warn(loaded, "debug-info", "%s", warnings->items[j]);
        }
    }
}
