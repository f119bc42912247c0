/* Reads a user's rules: `CATEGORY MODULE [FUNCTION] [+callees]`, one to a line. */
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/shell.h"
#include "profile/categories.h"

enum { FILE_LIMIT = 1 << 20, RULE_LIMIT = 1000, PATTERN_LIMIT = 1000 };

static uint32_t intern_category(category_table *categories, const char *name)
{
    uint32_t category = 0;
    while (category < category_count(categories) &&
           strcasecmp(category_name(categories, category), name) != 0) {
        category++;
    }
    if (category == category_count(categories)) {
        text_list_add(&categories->names, name);
    }
    return category;
}

static bool add_rule(category_table *categories, char *const *words, size_t count, error *err)
{
    bool covers_callees = strcasecmp(words[count - 1], "+callees") == 0;
    count -= covers_callees;
    if (count < 2 || count > 3 || strpbrk(words[0], ",;") || !*words[0] ||
        words[count - 1][0] == '+') {
        return error_set(err, "expected CATEGORY MODULE [FUNCTION] [+callees], separated by "
                              "spaces, with quotes around a pattern that has any");
    }
    const char *function = count == 3 ? words[2] : "*";
    if (categories->rules.count == RULE_LIMIT ||
        strlen(words[1]) + strlen(function) > PATTERN_LIMIT) {
        return error_set(err, "the limits are %d rules and %d characters of patterns in each",
                         RULE_LIMIT, PATTERN_LIMIT);
    }
    category_rule rule = {intern_category(categories, words[0]),
                          covers_callees ? COVERS_CALLEES : COVERS_HELPERS,
                          text_pool_add(&categories->patterns, text_base_name(words[1])),
                          text_pool_add(&categories->patterns, function), true};
    ARRAY_PUSH(&categories->rules, rule);
    return true;
}

static bool read_line(category_table *categories, char *line, error *err)
{
    for (char *hash = line; (hash = strchr(hash, '#')); hash++) {
        if (hash == line || strchr(" \t", hash[-1])) {
            *hash = '\0';
            break;
        }
    }
    text_list words = {0};
    bool is_read = (shell_split(line, &words) || error_set(err, "a quote is left open")) &&
                   (words.count == 0 || add_rule(categories, words.items, words.count, err));
    text_list_free(&words);
    return is_read;
}

bool category_table_read(category_table *categories, const char *path, error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t size = 0;
    char *content = file_read(path, FILE_LIMIT, &size);
    if (!content) {
        return errno == EFBIG ? error_set(err, "%s is above the limit of 1 MiB", path)
                              : error_set_errno(err, "cannot read %s", path);
    }
    bool is_read =
        strlen(content) == size || error_set(err, "%s is not plain text; save it as UTF-8", path);
    char *line =
        content + (text_starts_with(content, byte_order_mark) ? strlen(byte_order_mark) : 0);
    for (size_t number = 1; is_read && *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (text_starts_with(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        is_read = read_line(categories, line, err) ||
                  error_set(err, "%s, line %zu: %s", path, number, err->message);
        line = next;
    }
    free(content);
    return is_read;
}
