/* Pieces of text in memory, and their lines. */
#ifndef WORKLOADS_COMMON_TEXT_SPAN_H
#define WORKLOADS_COMMON_TEXT_SPAN_H

#include <stdbool.h>
#include <stddef.h>

#define NO_BREAK_SPACE "\xC2\xA0"

/* Borrowed characters, with no terminator. */
typedef struct {
    const char *start, *end;
} text_span;

static inline size_t text_span_length(text_span span)
{
    return (size_t)(span.end - span.start);
}

bool text_span_starts_with(text_span span, const char *prefix);

/* Ignores the case of letters. */
bool text_span_is(text_span span, const char *word);

/* Without the spaces, tabs and no-break spaces at both ends. */
text_span text_span_trim(text_span span);

enum { LONGEST_EXCERPT = 40 };

typedef struct {
    char text[LONGEST_EXCERPT * sizeof "\\xFF"];
} text_excerpt;

/* The start of `span`, fit for a message: any byte but printable ASCII is written as \xNN. */
text_excerpt text_span_excerpt(text_span span);

/* Start with `{.rest = text}`. A copy remembers a position. */
typedef struct {
    text_span rest;
    size_t number; /* of the line last returned, from 1 */
} line_cursor;

/* The next line without its ending, which is LF, CRLF or CR. Returns false at the end. */
bool line_cursor_next(line_cursor *cursor, text_span *line);

/* Steps past the current line, which the caller has found to end at `end`. */
static inline void line_cursor_pass(line_cursor *cursor, const char *end)
{
    size_t left = (size_t)(cursor->rest.end - end);
    cursor->rest.start = end + (left > 0) + (left > 1 && end[0] == '\r' && end[1] == '\n');
    cursor->number++;
}

#endif
