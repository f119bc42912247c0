#include "common/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"

enum { BLOCK_BYTES = 1 << 20, MOST_ATTEMPTS = 100, NEW_FILE_MODE = 0666 };

/* The functions that return an int give an errno value, or 0. */

static int write_fully(int descriptor, const char *at, const char *end)
{
    while (at < end) {
        ssize_t count = write(descriptor, at, (size_t)(end - at));
        if (count < 0 && errno != EINTR) {
            return errno;
        }
        at += count > 0 ? count : 0;
    }
    return 0;
}

static int write_text(int descriptor, const output_text *text)
{
    const char *heading = text->heading ? text->heading : "";
    atomic_int error = write_fully(descriptor, heading, heading + strlen(heading));
    size_t step = BLOCK_BYTES / text->longest_item + 1;
#pragma omp parallel
    {
        char *block = malloc(step * text->longest_item);
#pragma omp for ordered schedule(dynamic)
        for (size_t first = 0; first < text->items; first += step) {
            size_t last = text->items - first < step ? text->items : first + step;
            char *end = block && !error ? text->print(text->context, first, last, block) : NULL;
#pragma omp ordered
            if (!error) {
                error = end ? write_fully(descriptor, block, end) : ENOMEM;
            }
        }
        free(block);
    }
    return error;
}

static int write_and_close(int descriptor, const output_text *text)
{
    int error = text ? write_text(descriptor, text) : 0;
    return close(descriptor) != 0 && !error ? errno : error;
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Creates a file in the directory of `path`. Returns its descriptor, or -1 with errno set. The
 * caller frees `name` in either case. */
static int create_beside(const char *path, mode_t mode, char **name)
{
    int directory_length = (int)(last_part(path) - path);
    for (int attempt = 0;; attempt++) {
        if (asprintf(name, "%.*sunfinished-%d-%d", directory_length, path, getpid(), attempt) < 0) {
            *name = NULL;
            return -1;
        }
        int descriptor = open(*name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0 || errno != EEXIST || attempt == MOST_ATTEMPTS) {
            return descriptor;
        }
        free(*name);
    }
}

/* Without a text, it only tries whether it could. */
static int replace(const char *path, const struct stat *old, const output_text *text)
{
    mode_t mode = old ? old->st_mode & ACCESSPERMS : NEW_FILE_MODE;
    char *draft = NULL;
    int descriptor = create_beside(path, mode, &draft);
    int error = errno;
    if (descriptor >= 0) {
        if (old) {
            /* Undoes the umask. Some file systems have no permissions, and refuse. */
            fchmod(descriptor, mode);
        }
        error = write_and_close(descriptor, text);
        error = !error && text && rename(draft, path) != 0 ? errno : error;
        if (error || !text) {
            unlink(draft);
        }
    }
    free(draft);
    return error;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* As with /dev/stdout under a redirection. A new file in its place would lose all that is printed.
 */
static bool is_standard_output(const struct stat *file)
{
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && is_same_file(&output, file);
}

static int write_in_place(const char *path, int flags, const output_text *text)
{
    int descriptor = open(path, O_WRONLY | O_CLOEXEC | flags, NEW_FILE_MODE);
    return descriptor < 0 ? errno : write_and_close(descriptor, text);
}

static int write_anywhere(const char *path, const output_text *text)
{
    struct stat old;
    if (lstat(path, &old) != 0) {
        return errno == ENOENT && *path ? replace(path, NULL, text) : errno;
    }
    bool exists = stat(path, &old) == 0;
    if (exists && is_standard_output(&old)) {
        return fflush(stdout) != 0 ? errno : text ? write_text(STDOUT_FILENO, text) : 0;
    }
    /* Opening and closing a named pipe would end its reader's input. */
    if (!text && (!exists || S_ISFIFO(old.st_mode))) {
        return 0;
    }
    if (!exists || !S_ISREG(old.st_mode)) {
        return write_in_place(path, O_CREAT, text);
    }
    char *target = access(path, W_OK) == 0 ? realpath(path, NULL) : NULL;
    int error = target ? replace(target, &old, text) : errno;
    free(target);
    /* A file may be writable though it cannot be replaced: in another's directory, or mounted. */
    bool is_fixed = error == EACCES || error == EPERM || error == EBUSY;
    return is_fixed ? write_in_place(path, text ? O_TRUNC : 0, text) : error;
}

bool output_file_write(const char *path, const output_text *text)
{
    int error = write_anywhere(path, text);
    return !error || message_fail("cannot write %s: %s", path, strerror(error));
}

bool output_file_check(const char *path)
{
    return output_file_write(path, NULL);
}

static bool stat_directory(const char *path, struct stat *status)
{
    char *name = NULL;
    if (asprintf(&name, "%.*s.", (int)(last_part(path) - path), path) < 0) {
        return false;
    }
    bool found = stat(name, status) == 0;
    free(name);
    return found;
}

bool output_file_is(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    if (stat(path, &a) == 0) {
        return S_ISREG(a.st_mode) && stat(other, &b) == 0 && is_same_file(&a, &b);
    }
    return strcmp(last_part(path), last_part(other)) == 0 && stat_directory(path, &a) &&
           stat_directory(other, &b) && is_same_file(&a, &b);
}
