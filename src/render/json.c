/* One object. It is written a row at a time, since all rows together may not fit in memory. */
#include <jansson.h>

#include "base/unicode.h"
#include "render/render.h"
#include "report/facts.h"

enum { SCHEMA = 1 };

static json_t *text_value(const char *text)
{
    if (!text) {
        return json_null();
    }
    char *valid = unicode_valid(text);
    json_t *value = json_string(valid);
    free(valid);
    return value;
}

static json_t *cell_value(cell value)
{
    switch (value.kind) {
    case CELL_TEXT:
        return text_value(value.text);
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

static json_t *add_cells(json_t *object, const table *rows, size_t row)
{
    for (size_t i = 0; i < rows->column_count; i++) {
        json_object_set_new_nocheck(object, rows->columns[i]->key,
                                    cell_value(table_cell(rows, row, i)));
    }
    return object;
}

/* Takes over `value`. With JSON_EMBED the outer braces are left to the caller. */
static void write_value(FILE *file, json_t *value, size_t flags)
{
    json_dumpf(value, file, flags | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DATA_DIGITS));
    json_decref(value);
}

static json_t *warnings_value(const profile_warning *warnings, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, json_pack("{so,so}", "code", text_value(warnings[i].code),
                                              "message", text_value(warnings[i].message)));
    }
    return list;
}

static json_t *run_value(const report *made)
{
    const profile *loaded = made->loaded;
    json_t *command = json_array();
    for (size_t i = 0; i < loaded->command.count; i++) {
        json_array_append_new(command, text_value(loaded->command.items[i]));
    }
    json_t *run = add_cells(json_pack("{so}", "command", command), &made->run, 0);
    json_t *truncated = json_array();
    for (size_t i = 0; i < made->truncated.count; i++) {
        const truncation_count *cause = &made->truncated.items[i];
        json_array_append_new(truncated,
                              json_pack("{ss,sI,ss}", "cause", cause->name, "samples",
                                        (json_int_t)cause->samples, "remedy", cause->remedy));
    }
    json_object_set_new(run, "truncated_stacks", truncated);
    json_object_set_new(run, "warnings",
                        warnings_value(loaded->warnings.items, loaded->warnings.count));
    return run;
}

static void open_result(FILE *file, const report *made, const char *view_name, group_level level)
{
    fprintf(file, "{\"schema\": %d, \"view\": \"%s\", \"by\": \"%s\",\n \"run\": ", SCHEMA,
            view_name, GROUP_LEVEL_NAMES[level]);
    write_value(file, run_value(made), 0);
}

static void write_rows(FILE *file, const table *rows)
{
    fputc('[', file);
    for (size_t row = 0; row < rows->row_count; row++) {
        fputs(row ? ",\n   " : "\n   ", file);
        write_value(file, add_cells(json_object(), rows, row), 0);
    }
    fputc(']', file);
}

static void write_groups(const report *made, const render_target *target)
{
    FILE *file = target->file;
    open_result(file, made, made->shown->name, made->level);
    fputs(",\n \"groups\": [", file);
    for (size_t i = 0; i < made->group_count; i++) {
        table facts = facts_of_group(made->loaded, &made->groups[i]);
        table rows = report_data_table(made, &made->groups[i]);
        fputs(i ? ",\n  {" : "\n  {", file);
        write_value(file, add_cells(json_object(), &facts, 0), JSON_EMBED);
        fputs(", \"rows\": ", file);
        write_rows(file, &rows);
        fputc('}', file);
        table_free(&rows);
        table_free(&facts);
    }
    fputs("]}\n", file);
}

static void write_summary(const report *made, const summary *verdict, const render_target *target)
{
    FILE *file = target->file;
    json_t *actions = json_array();
    for (size_t i = 0; i < verdict->actions.count; i++) {
        const summary_action *action = &verdict->actions.items[i];
        json_array_append_new(actions, json_pack("{ss,so,so}", "code", action->code, "message",
                                                 text_value(action->message), "loop",
                                                 text_value(action->loop)));
    }
    open_result(file, made, "summary", LEVEL_CLUSTER);
    fputs(",\n \"metrics\": ", file);
    write_value(file, add_cells(json_object(), &verdict->metrics, 0), 0);
    fputs(",\n \"actions\": ", file);
    write_value(file, actions, 0);
    fputs(",\n \"loops\": ", file);
    write_rows(file, &verdict->hot_loops_data);
    fputs("}\n", file);
}

static json_t *datum_value(const datum *node)
{
    if (node->kind == DATUM_CELL) {
        return cell_value(node->value);
    }
    json_t *value = node->kind == DATUM_LIST ? json_array() : json_object();
    for (size_t i = 0; i < node->members.count; i++) {
        const datum *member = node->members.items[i];
        if (node->kind == DATUM_LIST) {
            json_array_append_new(value, datum_value(member));
        } else {
            json_object_set_new_nocheck(value, member->key, datum_value(member));
        }
    }
    return value;
}

/* An item of a list gets a line of its own. */
static void write_member(FILE *file, const datum *member)
{
    fprintf(file, ",\n \"%s\": ", member->key);
    if (member->kind != DATUM_LIST) {
        write_value(file, datum_value(member), JSON_ENCODE_ANY);
        return;
    }
    fputc('[', file);
    for (size_t i = 0; i < member->members.count; i++) {
        fputs(i ? ",\n  " : "\n  ", file);
        write_value(file, datum_value(member->members.items[i]), JSON_ENCODE_ANY);
    }
    fputc(']', file);
}

static void write_page(const page *sheet, const render_target *target)
{
    FILE *file = target->file;
    fprintf(file, "{\"schema\": %d, \"view\": \"%s\"", SCHEMA, sheet->view);
    if (sheet->run) {
        fputs(",\n \"run\": ", file);
        write_value(file, run_value(sheet->run), 0);
    }
    fputs(",\n \"warnings\": ", file);
    write_value(file, warnings_value(sheet->warnings.items, sheet->warnings.count), 0);
    for (size_t i = 0; i < sheet->data.members.count; i++) {
        write_member(file, sheet->data.members.items[i]);
    }
    fputs("}\n", file);
}

const format JSON_FORMAT = {"json", true, write_groups, write_summary, write_page};
