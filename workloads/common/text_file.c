#include "common/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/message.h"

#define NO_BREAK_SPACE "\xC2\xA0"

static bool starts_with(text_span span, const char *prefix)
{
    size_t length = strlen(prefix);
    return text_span_length(span) >= length && memcmp(span.start, prefix, length) == 0;
}

static bool is_utf16(text_span text)
{
    return starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF");
}

static bool read_stream(text_file *file, FILE *stream, const char *path)
{
    size_t size = 0;
    for (size_t capacity = 65536;; capacity += capacity / 2) {
        char *grown = realloc(file->storage, capacity);
        if (!grown) {
            return message_fail("%s: the file does not fit in memory", path);
        }
        size_t added = fread(grown + size, 1, capacity - size, stream);
        *file = (text_file){grown, {grown, grown + size + added}};
        if (ferror(stream)) {
            return message_fail("cannot read %s: %s", path, strerror(errno));
        }
        if (!is_utf16(file->text) && memchr(grown + size, 0, added)) {
            return message_fail("%s: this is binary data; save it as text or CSV", path);
        }
        size += added;
        if (size < capacity) {
            return true;
        }
    }
}

static bool convert_utf16(text_file *file, const char *path)
{
    char *in = file->storage;
    size_t in_left = text_span_length(file->text);
    size_t out_left = 2 * in_left;
    char *converted = memory_array(out_left, 1, 1, path);
    if (!converted) {
        return false;
    }
    char *out = converted;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool ok = (intptr_t)converter != -1;
    if (ok) {
        ok = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
        iconv_close(converter);
    }
    free(file->storage);
    *file = (text_file){converted, {converted, out}};
    if (!ok || memchr(converted, 0, text_span_length(file->text))) {
        return message_fail("%s: cannot decode this as UTF-16; save it as UTF-8", path);
    }
    return true;
}

bool text_file_load(text_file *file, const char *path)
{
    *file = (text_file){0};
    FILE *stream = fopen(path, "rb");
    if (!stream) {
        return message_fail("cannot read %s: %s", path, strerror(errno));
    }
    bool ok = read_stream(file, stream, path);
    fclose(stream);
    if (!ok || (is_utf16(file->text) && !convert_utf16(file, path))) {
        return false;
    }
    if (starts_with(file->text, "\xEF\xBB\xBF")) {
        file->text.start += 3;
    }
    return true;
}

void text_file_free(text_file *file)
{
    free(file->storage);
    *file = (text_file){0};
}

bool line_cursor_next(line_cursor *cursor, text_span *line)
{
    text_span *rest = &cursor->rest;
    if (rest->start == rest->end) {
        return false;
    }
    *line = (text_span){rest->start, rest->start};
    while (line->end < rest->end && *line->end != '\n' && *line->end != '\r') {
        line->end++;
    }
    rest->start = line->end;
    if (rest->start < rest->end) {
        rest->start += starts_with(*rest, "\r\n") ? 2 : 1;
    }
    cursor->number++;
    return true;
}

text_span text_span_trim(text_span span)
{
    while (span.start < span.end) {
        if (*span.start == ' ' || *span.start == '\t') {
            span.start++;
        } else if (span.end[-1] == ' ' || span.end[-1] == '\t') {
            span.end--;
        } else if (starts_with(span, NO_BREAK_SPACE)) {
            span.start += 2;
        } else if (text_span_length(span) >= 2 && memcmp(span.end - 2, NO_BREAK_SPACE, 2) == 0) {
            span.end -= 2;
        } else {
            break;
        }
    }
    return span;
}
