/* Files and directories. On failure these leave the cause in errno. */
#ifndef LOOPSCOPE_BASE_FILE_H
#define LOOPSCOPE_BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

/* Opens for reading, close-on-exec. Refuses, without blocking, all but regular files. Or -1. */
int file_open_regular(const char *path);

/* Likewise for a path that comes from an experiment. It also refuses the files of /proc, /sys and
 * their kin, whose reading can have effects or no end. */
int file_open_stored(const char *path);

/* Why one of those two failed, in words. */
const char *file_explain(int cause);

/* The whole file with a NUL after it, or NULL; EFBIG beyond `limit` bytes. Works on /proc and
 * /sys, whose files state no size. `size` may be NULL. */
char *file_read(const char *path, size_t limit, size_t *size);

/* Likewise, of what file_open_stored() accepts. */
char *file_read_stored(const char *path, size_t limit, size_t *size);

/* A number that neither a copy of the file nor another file has, and that a sender cannot choose.
 * 0 for a link, and for the file of another user. */
uint64_t file_birthmark(const char *path);

bool file_is_link(const char *path);

/* Whether it is there, and is a link or anything else but a folder or an ordinary file. */
bool file_is_special(const char *path);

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
