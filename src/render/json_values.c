#include "render/json_values.h"

#include <string.h>

json_t *json_of_text(const char *text, text_cleaner *clean)
{
    if (!text) {
        return json_null();
    }
    char *valid = clean(text);
    json_t *value = json_string(valid);
    free(valid);
    return value;
}

json_t *json_of_cell(cell value, text_cleaner *clean)
{
    switch (value.kind) {
    case CELL_TEXT:
        return json_of_text(value.text, clean);
    case CELL_INTEGER:
        return json_integer(value.integer);
    case CELL_REAL:
        return json_real(value.real);
    case CELL_FLAG:
        return json_boolean(value.flag);
    default:
        return json_null();
    }
}

static json_t *add_cells(json_t *object, const table *rows, size_t row, text_cleaner *clean)
{
    for (size_t i = 0; i < rows->column_count; i++) {
        json_object_set_new_nocheck(object, rows->columns[i]->key,
                                    json_of_cell(table_cell(rows, row, i), clean));
    }
    return object;
}

json_t *json_of_row(const table *rows, size_t row, text_cleaner *clean)
{
    return add_cells(json_object(), rows, row, clean);
}

json_t *json_of_datum(const datum *node, text_cleaner *clean)
{
    if (node->kind == DATUM_CELL) {
        return json_of_cell(node->value, clean);
    }
    json_t *value = node->kind == DATUM_LIST ? json_array() : json_object();
    for (size_t i = 0; i < node->members.count; i++) {
        const datum *member = node->members.items[i];
        if (node->kind == DATUM_LIST) {
            json_array_append_new(value, json_of_datum(member, clean));
        } else {
            char *key = clean(member->key); /* a category's name is the user's text */
            json_object_set_new_nocheck(value, key, json_of_datum(member, clean));
            free(key);
        }
    }
    return value;
}

json_t *json_of_warnings(const profile_warning *warnings, size_t count, text_cleaner *clean)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list,
                              json_pack("{so,so}", "code", json_of_text(warnings[i].code, clean),
                                        "message", json_of_text(warnings[i].message, clean)));
    }
    return list;
}

json_t *json_of_run(const report *made, text_cleaner *clean)
{
    const profile *loaded = made->loaded;
    json_t *command = json_array();
    for (size_t i = 0; i < loaded->command.count; i++) {
        json_array_append_new(command, json_of_text(loaded->command.items[i], clean));
    }
    json_t *run = add_cells(json_pack("{so}", "command", command), &made->run, 0, clean);
    json_t *truncated = json_array();
    for (size_t i = 0; i < made->truncated.count; i++) {
        const truncation_count *cause = &made->truncated.items[i];
        json_array_append_new(truncated,
                              json_pack("{ss,sI,ss}", "cause", cause->name, "samples",
                                        (json_int_t)cause->samples, "remedy", cause->remedy));
    }
    json_object_set_new(run, "truncated_stacks", truncated);
    json_object_set_new(run, "warnings",
                        json_of_warnings(loaded->warnings.items, loaded->warnings.count, clean));
    return run;
}

json_t *json_of_actions(const summary *verdict, text_cleaner *clean)
{
    json_t *actions = json_array();
    for (size_t i = 0; i < verdict->actions.count; i++) {
        const summary_action *action = &verdict->actions.items[i];
        json_array_append_new(actions, json_pack("{ss,so,so}", "code", action->code, "message",
                                                 json_of_text(action->message, clean), "loop",
                                                 json_of_text(action->loop, clean)));
    }
    return actions;
}

typedef struct {
    FILE *file;
    char special;
} escaper;

static int write_escaped(const char *text, size_t size, void *context)
{
    const escaper *self = context;
    for (const char *found; (found = memchr(text, self->special, size));) {
        fwrite(text, 1, (size_t)(found - text), self->file);
        fprintf(self->file, "\\u%04x", (unsigned)self->special);
        size -= (size_t)(found + 1 - text);
        text = found + 1;
    }
    fwrite(text, 1, size, self->file);
    return 0;
}

void json_write(FILE *file, json_t *value, size_t flags, char special)
{
    json_dump_callback(value, write_escaped, &(escaper){file, special}, flags);
    json_decref(value);
}
