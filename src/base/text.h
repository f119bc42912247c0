/* Strings. A function that returns `char *` returns a new string, to be released with free(). */
#ifndef LOOPSCOPE_BASE_TEXT_H
#define LOOPSCOPE_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/array.h"

/* NULL gives NULL. */
char *text_copy(const char *text);
char *text_copy_span(const char *text, size_t length);
__attribute__((format(printf, 1, 2), returns_nonnull)) char *text_format(const char *format, ...);
__attribute__((format(printf, 1, 0), returns_nonnull)) char *text_vformat(const char *format,
                                                                          va_list arguments);

/* Appends to the allocated string `*text`, which may be NULL. */
__attribute__((format(printf, 2, 3))) void text_append(char **text, const char *format, ...);

/* NULL equals only NULL, and sorts first. */
bool text_equal(const char *a, const char *b);
int text_compare(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Accepts decimal digits and nothing else. NULL and overflow give false. */
bool text_to_unsigned(const char *text, uint64_t *value);

/* The ending of a regular noun after this number. */
static inline const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* The part of `path` after its last slash. */
const char *text_base_name(const char *path);

/* Strings that the list owns. Once it holds one, `items[count]` is NULL, as exec() wants. */
typedef ARRAY(char *) text_list;

/* Takes ownership of `text`. */
void text_list_take(text_list *list, char *text);
void text_list_add(text_list *list, const char *text);
void text_list_add_all(text_list *list, const text_list *more);
bool text_list_contains(const text_list *list, const char *text);
void text_list_sort(text_list *list);
void text_list_free(text_list *list);

#endif
