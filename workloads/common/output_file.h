/* Writes a text file whose lines are formatted in parallel. */
#ifndef WORKLOADS_COMMON_OUTPUT_FILE_H
#define WORKLOADS_COMMON_OUTPUT_FILE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *heading; /* or NULL */
    size_t items;
    size_t longest_item; /* in bytes */
    /* Writes the items from `first` to before `last`, and returns the end. Runs on any thread. */
    char *(*print)(const void *context, size_t first, size_t last, char *out);
    const void *context;
} output_text;

/* An old file is replaced only once the new one is whole, and hands on its permissions. A link is
 * followed, and a pipe, a device or a file that may not be replaced is written to directly.
 * Returns false after a message. */
bool output_file_write(const char *path, const output_text *text);

/* Finds out before a long run whether that could succeed, and leaves no trace. Returns false after
 * a message. */
bool output_file_check(const char *path);

/* Whether writing `path` would replace the regular file `other`, which need not exist yet. */
bool output_file_is(const char *path, const char *other);

#endif
