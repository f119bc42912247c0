#include "flow/source_finder.h"

#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

enum { MAX_FILE_BYTES = 8 << 20 };

char *source_finder_move(const text_list *moves, const char *path)
{
    for (size_t i = 0; path && moves && i < moves->count; i++) {
        const char *old = moves->items[i];
        size_t length = strcspn(old, "=");
        const char *new = old + length + 1;
        while (length > 0 && old[length - 1] == '/') {
            length--;
        }
        if (strncmp(path, old, length) == 0 && (path[length] == '/' || !path[length])) {
            return text_format("%s%s", new,
                               path + length + (path[length] && text_ends_with(new, "/")));
        }
    }
    return NULL;
}

static bool has_changed(source_finder *finder, const char *path)
{
    struct stat status;
    if (!finder->built_unix_ns || stat(path, &status) != 0 ||
        clock_ns_of(status.st_mtim) <= finder->built_unix_ns) {
        return false;
    }
    if (!text_list_contains(&finder->changed, path)) {
        text_list_add(&finder->changed, path);
    }
    return true;
}

char *source_finder_read(source_finder *finder, const char *path)
{
    char *moved = source_finder_move(finder->moves, path);
    /* The name comes from an untrusted file, and reading some kernel files has effects. */
    char *real = moved || !has_changed(finder, path) ? realpath(moved ? moved : path, NULL) : NULL;
    bool is_source = real && !text_starts_with(real, "/proc/") && !text_starts_with(real, "/sys/");
    char *content = is_source ? file_read(real, MAX_FILE_BYTES, NULL) : NULL;
    free(real);
    free(moved);
    return content;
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
