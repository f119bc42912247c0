#include "cli/maqao/language/lua_table.h"

#include <string.h>

#include "base/bytes.h"
#include "base/text.h"

#define BLANKS " \t\r\n"

enum { DEEPEST = 8 };

typedef struct {
    const char *next;
    error *err;
} reader;

static bool skip(reader *self, char wanted)
{
    self->next += strspn(self->next, BLANKS);
    bool is_there = *self->next == wanted;
    self->next += is_there && wanted;
    return is_there;
}

static bool expect(const reader *self, const char *wanted)
{
    return *self->next ? error_set(self->err, "expected %s at '%.20s'", wanted, self->next)
                       : error_set(self->err, "expected %s at the end", wanted);
}

static char *read_quoted(reader *self, char quote)
{
    byte_buffer text = {0};
    for (; *self->next && *self->next != quote; self->next++) {
        self->next += self->next[0] == '\\' && self->next[1] && strchr("\\\"'", self->next[1]);
        ARRAY_PUSH(&text, (uint8_t)*self->next);
    }
    ARRAY_PUSH(&text, 0);
    if (!skip(self, quote)) {
        expect(self, "a closing quote");
        ARRAY_FREE(&text);
    }
    return (char *)text.items;
}

static char *read_text(reader *self)
{
    if (skip(self, '"') || skip(self, '\'')) {
        return read_quoted(self, self->next[-1]);
    }
    size_t length = strcspn(self->next, BLANKS "{}[],;=\"'");
    if (!length) {
        expect(self, "a name or a value");
        return NULL;
    }
    self->next += length;
    return text_copy_span(self->next - length, length);
}

static json_t *read_value(reader *self, int depth);

/* `key=` or `["key"]=`. Where there is none, it gives NULL and moves nothing. */
static char *read_key(reader *self)
{
    reader ahead = {self->next, NULL};
    bool has_bracket = skip(&ahead, '[');
    char *key = read_text(&ahead);
    if (key && (!has_bracket || skip(&ahead, ']')) && skip(&ahead, '=')) {
        self->next = ahead.next;
        return key;
    }
    free(key);
    return NULL;
}

/* The first member settles whether `*table` is an array or an object. */
static bool read_member(reader *self, json_t **table, int depth)
{
    char *key = read_key(self);
    *table = *table ? *table : key ? json_object() : json_array();
    json_t *value = NULL;
    if (json_is_object(*table) != (key != NULL)) {
        expect(self, key ? "a value with no key" : "key=value");
    } else if (key && json_object_get(*table, key)) {
        error_set(self->err, "'%s' is given twice", key);
    } else {
        value = read_value(self, depth + 1);
    }
    bool is_added = value && (key ? json_object_set_new_nocheck(*table, key, value)
                                  : json_array_append_new(*table, value)) == 0;
    free(key);
    return is_added;
}

static json_t *read_value(reader *self, int depth)
{
    if (!skip(self, '{')) {
        char *text = read_text(self);
        json_t *value = text ? json_string_nocheck(text) : NULL;
        free(text);
        return value;
    }
    json_t *table = NULL;
    bool is_sound = depth < DEEPEST || error_set(self->err, "tables nest over %d deep", DEEPEST);
    for (bool is_open = true; is_sound && !skip(self, '}');) {
        is_sound = is_open ? read_member(self, &table, depth) : expect(self, "',' or '}'");
        is_open = skip(self, ',') || skip(self, ';');
    }
    if (!is_sound) {
        json_decref(table);
        return NULL;
    }
    return table ? table : json_array();
}

json_t *lua_table_read(const char *text, error *err)
{
    reader self = {text, err};
    json_t *value = read_value(&self, 0);
    if (value && !skip(&self, '\0')) {
        expect(&self, "nothing more");
        json_decref(value);
        return NULL;
    }
    return value;
}
