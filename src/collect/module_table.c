#include "collect/module_table.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/index_map.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "binary/identity.h"
#include "collect/mapped_file.h"

/* Descriptors left free for reading /proc and for making a copy, and for the sampled files too. */
enum { SPARE_FOR_WORK = 3, SPARE_FOR_SAMPLED = 64 };

typedef struct {
    module_kind kind;
    char *path;
    char *build_id;   /* as the kernel told it, or NULL */
    uint64_t version; /* without a build-id: version_of() the file when it was mapped */
    int fd;
    event *deferred; /* the mapping by which to open the file later, or NULL */
    unwind_table *rules;
    call_check *calls;
    bool has_tried_rules;
    bool is_program;
    int64_t number; /* in the stream, or UNKNOWN */
} mapped_module;

struct module_table {
    stream_writer *stream;
    keeper *copies;
    ARRAY(mapped_module) all;
    index_map by_path_and_version;
    uint64_t published;
    uint64_t descriptor_limit;
    bool has_named_limit;
};

module_table *module_table_new(stream_writer *stream, keeper *copies)
{
    module_table *modules = memory_new(1, sizeof *modules);
    modules->stream = stream;
    modules->copies = copies;
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    modules->descriptor_limit = limit.rlim_cur;
    return modules;
}

void module_table_free(module_table *modules)
{
    module_table_release(modules, &(number_set){0});
    for (size_t i = 0; i < modules->all.count; i++) {
        free(modules->all.items[i].path);
        free(modules->all.items[i].build_id);
        free(modules->all.items[i].deferred);
    }
    ARRAY_FREE(&modules->all);
    index_map_free(&modules->by_path_and_version);
    free(modules);
}

static uint32_t intern(module_table *modules, module_kind kind, const char *path, uint64_t version)
{
    static const char deleted[] = " (deleted)";
    size_t length = strlen(path) - (text_ends_with(path, deleted) ? strlen(deleted) : 0);
    uint32_t fresh = (uint32_t)modules->all.count;
    uint32_t index =
        index_map_intern(&modules->by_path_and_version, XXH64(path, length, kind), version, fresh);
    if (index == fresh) {
        ARRAY_PUSH(&modules->all, (mapped_module){.kind = kind,
                                                  .path = text_copy_span(path, length),
                                                  .fd = -1,
                                                  .number = UNKNOWN});
    }
    return index;
}

uint32_t module_table_special(module_table *modules, module_kind kind)
{
    return intern(modules, kind, "", 0);
}

/* The kernel gives out the lowest free number, so a descriptor tells how many are in use. */
static bool leaves_free(const module_table *modules, int fd, uint64_t spare)
{
    return (uint64_t)fd + spare < modules->descriptor_limit;
}

/* Takes `fd`, the file of `mapped` or -1, for a module that has none open. */
static void hold(const module_table *modules, mapped_module *module, const event *mapped, int fd)
{
    free(module->deferred);
    module->deferred = NULL;
    if (fd < 0 || leaves_free(modules, fd, SPARE_FOR_SAMPLED)) {
        module->fd = fd;
        return;
    }
    close(fd);
    event *kept = memory_new(1, sizeof *kept + mapped->map.build_id_size);
    *kept = *mapped;
    kept->map.path = module->path;
    if (mapped->map.build_id_size) {
        kept->map.build_id = memcpy(kept + 1, mapped->map.build_id, mapped->map.build_id_size);
    }
    module->deferred = kept;
}

static void name_descriptor_limit(module_table *modules, const mapped_module *module)
{
    char *message = text_format("the limit of %ju open files kept the recorder from reading %s, "
                                "and perhaps others. Raise it with 'ulimit -n'",
                                (uintmax_t)modules->descriptor_limit, module->path);
    log_line("warning: %s", message);
    stream_writer_add(modules->stream, &(record){RECORD_NOTE, .note = {"file-limit", message}});
    modules->has_named_limit = true;
    free(message);
}

static void open_deferred(module_table *modules, mapped_module *module)
{
    if (!module->deferred) {
        return;
    }
    module->fd = mapped_file_open(module->deferred);
    free(module->deferred);
    module->deferred = NULL;
    if (module->fd >= 0 && !leaves_free(modules, module->fd, SPARE_FOR_WORK)) {
        close(module->fd);
        module->fd = -1;
        if (!modules->has_named_limit) {
            name_descriptor_limit(modules, module);
        }
    }
}

static uint32_t add_by_build_id(module_table *modules, const event *mapped)
{
    const map_event *map = &mapped->map;
    uint32_t index =
        intern(modules, MODULE_FILE, map->path, XXH64(map->build_id, map->build_id_size, 0));
    mapped_module *module = &modules->all.items[index];
    if (!module->build_id) {
        module->build_id = bytes_to_hex(map->build_id, map->build_id_size);
    }
    if (module->fd < 0) {
        hold(modules, module, mapped, mapped_file_open(mapped));
    }
    return index;
}

/* Changes whenever the file does. 0 for no file. */
static uint64_t version_of(int fd)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        return 0;
    }
    uint64_t facts[] = {status.st_dev, status.st_ino, (uint64_t)status.st_size,
                        clock_ns_of(status.st_mtim)};
    return XXH64(facts, sizeof facts, 0);
}

static uint32_t add_by_inode(module_table *modules, const event *mapped)
{
    int fd = mapped_file_open(mapped);
    uint64_t version = version_of(fd);
    uint32_t index = intern(modules, MODULE_FILE, mapped->map.path, version);
    mapped_module *module = &modules->all.items[index];
    module->version = version;
    if (module->fd < 0) {
        hold(modules, module, mapped, fd);
    } else if (fd >= 0) {
        close(fd);
    }
    return index;
}

static uint32_t add_vdso(module_table *modules, const map_event *map)
{
    /* A 32-bit process has a vDSO that is not ours. */
    bool is_ours = map->start > UINT32_MAX;
    uint32_t index = intern(modules, MODULE_FILE, map->path, is_ours);
    mapped_module *module = &modules->all.items[index];
    if (is_ours && module->fd < 0) {
        module->fd = mapped_file_open_vdso();
    }
    return index;
}

static bool is_anonymous(const char *path)
{
    return path[0] != '/' || text_starts_with(path, "//") || text_starts_with(path, "/memfd:") ||
           text_starts_with(path, "/dev/zero") || text_starts_with(path, "/anon_hugepage") ||
           text_starts_with(path, "/SYSV");
}

uint32_t module_table_add(module_table *modules, const event *mapped, bool is_program)
{
    const map_event *map = &mapped->map;
    if (text_equal(map->path, "[vdso]")) {
        return add_vdso(modules, map);
    }
    if (is_anonymous(map->path) && !is_program) {
        return module_table_special(modules, MODULE_ANONYMOUS);
    }
    uint32_t index =
        map->build_id_size ? add_by_build_id(modules, mapped) : add_by_inode(modules, mapped);
    modules->all.items[index].is_program |= is_program;
    return index;
}

const char *module_table_path(const module_table *modules, uint32_t index)
{
    return modules->all.items[index].path;
}

bool module_table_is_file(const module_table *modules, uint32_t index)
{
    return modules->all.items[index].kind == MODULE_FILE;
}

unwind_table *module_table_rules(module_table *modules, uint32_t index)
{
    mapped_module *module = &modules->all.items[index];
    open_deferred(modules, module);
    if (!module->has_tried_rules && module->fd >= 0) {
        module->has_tried_rules = true;
        module->rules = unwind_table_new(module->fd);
        module->calls = module->rules ? call_check_new(module->fd, module->rules) : NULL;
    }
    return module->rules;
}

call_check *module_table_calls(module_table *modules, uint32_t index)
{
    module_table_rules(modules, index);
    return modules->all.items[index].calls;
}

int module_table_descriptor(const module_table *modules, uint32_t index)
{
    return modules->all.items[index].rules ? modules->all.items[index].fd : -1;
}

/* The identity of the open file, unless it has been written over since it was mapped. */
static char *verified_identity(const mapped_module *module)
{
    char *identity = module->fd < 0 ? NULL : identity_of_file(module->fd);
    bool is_unchanged = module->build_id
                            ? text_equal(identity, module->build_id)
                            : !module->version || module->version == version_of(module->fd);
    if (!is_unchanged) {
        free(identity);
        return NULL;
    }
    return identity;
}

uint64_t module_table_publish(module_table *modules, uint32_t index)
{
    mapped_module *module = &modules->all.items[index];
    if (module->number == UNKNOWN) {
        module->number = (int64_t)modules->published++;
        open_deferred(modules, module);
        char *identity = verified_identity(module);
        if (identity && modules->copies) {
            keeper_add(modules->copies, module->fd, identity, module->path);
        }
        struct stat status;
        bool has_time = identity && fstat(module->fd, &status) == 0;
        module_record described = {module->kind, module->path,
                                   identity ? identity : module->build_id, module->is_program,
                                   has_time ? clock_ns_of(status.st_mtim) : 0};
        stream_writer_add(modules->stream, &(record){RECORD_MODULE, .module = described});
        free(identity);
    }
    return (uint64_t)module->number;
}

void module_table_release(module_table *modules, const number_set *mapped)
{
    for (size_t i = 0; i < modules->all.count; i++) {
        mapped_module *module = &modules->all.items[i];
        if (module->fd >= 0 && !number_set_contains(mapped, i)) {
            close(module->fd);
            module->fd = -1;
            call_check_free(module->calls);
            unwind_table_free(module->rules);
            module->calls = NULL;
            module->rules = NULL;
            module->has_tried_rules = false;
        }
    }
}
