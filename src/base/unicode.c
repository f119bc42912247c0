#include "base/unicode.h"

#include <string.h>
#include <wchar.h>

#include "base/bytes.h"
#include "base/text.h"

/* The length of the UTF-8 character at `text`, or 0 if there is none. */
static size_t decode(const char *text, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t first = (uint8_t)text[0];
    *code = first;
    if (first < 0x80) {
        return 1;
    }
    if (first < 0xc0 || first >= 0xf8) {
        return 0;
    }
    size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (((uint8_t)text[i] & 0xc0) != 0x80) {
            return 0;
        }
        *code = *code << 6 | ((uint8_t)text[i] & 0x3f);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static char *escape(const char *text, bool controls_too)
{
    byte_buffer result = {0};
    while (*text) {
        uint32_t code = 0;
        size_t length = decode(text, &code);
        if (length && !(controls_too && is_control(code))) {
            bytes_write_span(&result, text, length);
            text += length;
        } else {
            char *hex = bytes_to_hex(text++, 1);
            bytes_write_span(&result, "\\x", 2);
            bytes_write_span(&result, hex, 2);
            free(hex);
        }
    }
    ARRAY_PUSH(&result, 0);
    return (char *)result.items;
}

char *unicode_valid(const char *text)
{
    return escape(text, false);
}

char *unicode_printable(const char *text)
{
    return escape(text, true);
}

/* Steps over one character and returns its width. */
static size_t advance(const char **text)
{
    uint32_t code = 0;
    size_t length = decode(*text, &code);
    *text += length ? length : 1;
    int width = code < 0x80 ? 1 : wcwidth((wchar_t)code);
    return width < 0 ? 1 : (size_t)width;
}

size_t unicode_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        width += advance(&text);
    }
    return width;
}

char *unicode_shorten(const char *text, size_t width)
{
    size_t left = unicode_width(text);
    if (left <= width) {
        return text_copy(text);
    }
    size_t room = width > 2 ? width - 2 : 0;
    /* The end of a name tells more than its start. */
    size_t head_room = room * 2 / 5;
    const char *head_end = text;
    for (const char *next = text; *next;) {
        size_t step = advance(&next);
        if (step > head_room) {
            break;
        }
        head_room -= step;
        room -= step;
        left -= step;
        head_end = next;
    }
    const char *tail = head_end;
    while (left > room) {
        left -= advance(&tail);
    }
    return text_format("%.*s..%s", (int)(head_end - text), text, tail);
}

char *unicode_cut(const char *text, size_t width)
{
    if (unicode_width(text) <= width) {
        return text_copy(text);
    }
    const char *end = text;
    size_t used = 2;
    for (const char *next = text; (used += advance(&next)) <= width;) {
        end = next;
    }
    return text_format("%.*s..", (int)(end - text), text);
}
