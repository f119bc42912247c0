#include "cli/maqao/language/json_text.h"

#include <iconv.h>
#include <string.h>

#include "base/bytes.h"
#include "base/memory.h"
#include "base/text.h"

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A new string in place of `*text`; unchanged if this is no UTF-16, or the C library lacks that. */
static void convert_utf16(char **text, size_t *size)
{
    if (!text_starts_with(*text, "\xff\xfe") && !text_starts_with(*text, "\xfe\xff")) {
        return;
    }
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        return;
    }
    size_t left = *size;
    size_t room = 2 * left;
    char *converted = memory_new(room + 1, 1);
    char *from = *text;
    char *to = converted;
    if (iconv(converter, &from, &left, &to, &room) == (size_t)-1) {
        free(converted);
    } else {
        free(*text);
        *text = converted;
        *size = (size_t)(to - converted);
    }
    iconv_close(converter);
}

/* Gives each comment key a name of its own, so that any other key that is repeated can be refused.
 * Lines keep their numbers. */
static byte_buffer number_comments(const char *text)
{
    byte_buffer numbered = {0};
    for (const char *next = text; *next;) {
        const char *end = next + strcspn(next, "\"");
        if (end == next) {
            for (end++; *end && *end != '"'; end++) {
                end += end[0] == '\\' && end[1];
            }
            end += *end != '\0';
        }
        if (next[0] == '"' && next[1] == '#' && end[strspn(end, BLANKS)] == ':') {
            char *start = text_format("\"#%td", next - text);
            bytes_write_span(&numbered, start, strlen(start));
            free(start);
            next++;
        }
        bytes_write_span(&numbered, next, (size_t)(end - next));
        next = end;
    }
    ARRAY_PUSH(&numbered, 0);
    return numbered;
}

static bool check_language(const char *text, size_t size, error *err)
{
    if (strlen(text) != size) {
        return error_set(err, "it has NUL bytes. Save it as UTF-8");
    }
    const char *first = text + strspn(text, BLANKS);
    size_t before_brace = strcspn(first, "{[");
    if (text_starts_with(first, "--") || memchr(first, '=', before_brace)) {
        return error_set(err, "a Lua configuration is not translated. Give its keys as options, "
                              "or as JSON under \"config\"");
    }
    return *first || error_set(err, "it is empty");
}

static json_t *parse(const char *text, error *err)
{
    byte_buffer numbered = number_comments(text);
    json_error_t fault;
    json_t *root = json_loads((const char *)numbered.items, JSON_REJECT_DUPLICATES, &fault);
    if (!root) {
        error_set(err, "line %d: %s%s", fault.line, fault.text,
                  json_error_code(&fault) == json_error_invalid_utf8 ? ". Save it as UTF-8" : "");
    }
    ARRAY_FREE(&numbered);
    return root;
}

json_t *json_text_read(const char *content, size_t size, error *err)
{
    char *text = memory_new(size + 1, 1);
    memcpy(text, content, size);
    convert_utf16(&text, &size);
    size_t skipped = text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    json_t *root =
        check_language(text + skipped, size - skipped, err) ? parse(text + skipped, err) : NULL;
    free(text);
    return root;
}
