#include "common/text_span.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

bool text_span_starts_with(text_span span, const char *prefix)
{
    size_t length = strlen(prefix);
    return text_span_length(span) >= length && memcmp(span.start, prefix, length) == 0;
}

bool text_span_is(text_span span, const char *word)
{
    size_t length = strlen(word);
    return text_span_length(span) == length && strncasecmp(span.start, word, length) == 0;
}

text_span text_span_trim(text_span span)
{
    while (span.start < span.end) {
        if (*span.start == ' ' || *span.start == '\t') {
            span.start++;
        } else if (span.end[-1] == ' ' || span.end[-1] == '\t') {
            span.end--;
        } else if (text_span_starts_with(span, NO_BREAK_SPACE)) {
            span.start += 2;
        } else if (text_span_length(span) >= 2 && memcmp(span.end - 2, NO_BREAK_SPACE, 2) == 0) {
            span.end -= 2;
        } else {
            break;
        }
    }
    return span;
}

text_excerpt text_span_excerpt(text_span span)
{
    text_excerpt excerpt = {{0}};
    size_t length = text_span_length(span);
    char *out = excerpt.text;
    for (size_t i = 0; i < length && i < LONGEST_EXCERPT; i++) {
        unsigned char byte = (unsigned char)span.start[i];
        if (byte >= ' ' && byte <= '~') {
            *out++ = (char)byte;
        } else {
            out += snprintf(out, sizeof "\\xFF", "\\x%02X", byte);
        }
    }
    if (length > LONGEST_EXCERPT) {
        memcpy(out, "...", sizeof "...");
    }
    return excerpt;
}

bool line_cursor_next(line_cursor *cursor, text_span *line)
{
    text_span rest = cursor->rest;
    if (rest.start == rest.end) {
        return false;
    }
    const char *end = rest.start;
    while (end < rest.end && *end != '\n' && *end != '\r') {
        end++;
    }
    *line = (text_span){rest.start, end};
    line_cursor_pass(cursor, end);
    return true;
}
