/* A text file in memory, and its lines. */
#ifndef WORKLOADS_COMMON_TEXT_FILE_H
#define WORKLOADS_COMMON_TEXT_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Borrowed characters, with no terminator. */
typedef struct {
    const char *start, *end;
} text_span;

typedef struct {
    char *storage;
    text_span text; /* UTF-8 or any superset of ASCII, without the byte-order mark */
} text_file;

/* Reads a file or a pipe, converting UTF-16 that has a byte-order mark. Returns false after a
 * message, also for binary data. Call text_file_free() in either case. */
bool text_file_load(text_file *file, const char *path);
void text_file_free(text_file *file);

/* Start with `{.rest = text}`. A copy remembers a position. */
typedef struct {
    text_span rest;
    size_t number; /* of the line last returned, from 1 */
} line_cursor;

/* The next line without its ending, which is LF, CRLF or CR. Returns false at the end. */
bool line_cursor_next(line_cursor *cursor, text_span *line);

static inline size_t text_span_length(text_span span)
{
    return (size_t)(span.end - span.start);
}

/* Without the spaces, tabs and no-break spaces at both ends. */
text_span text_span_trim(text_span span);

#endif
