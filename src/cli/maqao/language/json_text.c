#include "cli/maqao/language/json_text.h"

#include <string.h>

#include "base/bytes.h"
#include "base/text.h"

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* UTF-16 becomes ASCII with JSON's own escapes, since a cluster may lack iconv's modules. */
static byte_buffer decode(const uint8_t *content, size_t size)
{
    byte_buffer text = {0};
    bool is_wide = size >= 2 && size % 2 == 0 &&
                   (memcmp(content, "\xff\xfe", 2) == 0 || memcmp(content, "\xfe\xff", 2) == 0);
    if (!is_wide) {
        bytes_write_span(&text, content, size);
    }
    for (size_t i = 2; is_wide && i < size; i += 2) {
        size_t high = content[0] == 0xff;
        unsigned unit = (unsigned)content[i + high] << 8 | content[i + 1 - high];
        char *part = unit < 0x80 ? text_format("%c", unit) : text_format("\\u%04x", unit);
        bytes_write_span(&text, part, unit ? strlen(part) : 1);
        free(part);
    }
    ARRAY_PUSH(&text, 0);
    return text;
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
    byte_buffer decoded = decode((const uint8_t *)content, size);
    const char *text = (const char *)decoded.items;
    size_t skipped = text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    json_t *root = check_language(text + skipped, decoded.count - 1 - skipped, err)
                       ? parse(text + skipped, err)
                       : NULL;
    ARRAY_FREE(&decoded);
    return root;
}
