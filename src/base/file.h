/* Files and directories. On failure these leave the cause in errno. */
#ifndef LOOPSCOPE_BASE_FILE_H
#define LOOPSCOPE_BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/text.h"

/* Opens for reading, close-on-exec. Refuses, without blocking, all but regular files. Or -1. */
int file_open_regular(const char *path);

/* The whole file with a NUL after it, or NULL; EFBIG beyond `limit` bytes. Works on /proc and
 * /sys, whose files state no size. `size` may be NULL. */
char *file_read(const char *path, size_t limit, size_t *size);

bool file_write_all(int fd, const void *data, size_t size);

/* Makes this the whole content of the file, atomically. */
bool file_replace(const char *path, const void *data, size_t size);

/* As `rm -rf`: links are not followed. */
bool file_remove_tree(const char *path);

/* Appends the names in a directory, sorted, without "." and "..". */
bool file_list_directory(const char *path, text_list *names);

/* As `mkdir -p`. */
bool file_make_directories(const char *path);

/* `path` from the root, as a new string. It need not exist, and links stay unresolved. */
char *file_absolute_path(const char *path);

/* Closes every descriptor but these and standard error. Standard input and output become
 * /dev/null. */
void file_close_all_but(const int *kept, size_t count);

#endif
