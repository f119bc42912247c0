#include "base/text.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"

char *text_copy(const char *text)
{
    return text ? text_copy_span(text, strlen(text)) : NULL;
}

char *text_copy_span(const char *text, size_t length)
{
    char *copy = memory_new(length + 1, 1);
    if (length) {
        memcpy(copy, text, length);
    }
    return copy;
}

char *text_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    return vasprintf(&text, format, arguments) < 0 ? memory_new(1, 1) : text;
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void text_append(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *tail = text_vformat(format, arguments);
    va_end(arguments);
    size_t head_length = *text ? strlen(*text) : 0;
    size_t tail_size = strlen(tail) + 1;
    *text = memory_resize(*text, head_length + tail_size, 1);
    memcpy(*text + head_length, tail, tail_size);
    free(tail);
}

int text_compare(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : (a != NULL) - (b != NULL);
}

bool text_equal(const char *a, const char *b)
{
    return text_compare(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_to_unsigned(const char *text, uint64_t *value)
{
    if (!text || !*text) {
        return false;
    }
    uint64_t sum = 0;
    for (; *text; text++) {
        if (*text < '0' || *text > '9' || __builtin_mul_overflow(sum, 10U, &sum) ||
            __builtin_add_overflow(sum, (unsigned)(*text - '0'), &sum)) {
            return false;
        }
    }
    *value = sum;
    return true;
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void text_list_take(text_list *list, char *text)
{
    ARRAY_RESERVE(list, list->count + 2);
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void text_list_add(text_list *list, const char *text)
{
    text_list_take(list, text_copy(text));
}

void text_list_add_all(text_list *list, const text_list *more)
{
    for (size_t i = 0; i < more->count; i++) {
        text_list_add(list, more->items[i]);
    }
}

bool text_list_contains(const text_list *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++) {
        if (text_equal(list->items[i], text)) {
            return true;
        }
    }
    return false;
}

static int compare_items(const void *a, const void *b)
{
    return text_compare(*(char *const *)a, *(char *const *)b);
}

void text_list_sort(text_list *list)
{
    ARRAY_SORT(list, compare_items);
}

void text_list_free(text_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i]);
    }
    ARRAY_FREE(list);
}
