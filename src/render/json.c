/* One object. It is written a row at a time, since all rows together may not fit in memory. */
#include "base/unicode.h"
#include "render/json_values.h"
#include "report/facts.h"

enum { SCHEMA = 1, DELETE = 0x7f /* the one control code that jansson would let through */ };

/* Takes over `value`. With JSON_EMBED the outer braces are left to the caller. */
static void write_value(FILE *file, json_t *value, size_t flags)
{
    json_write(file, value, flags | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DATA_DIGITS), DELETE);
}

static void open_result(FILE *file, const report *made, const char *view_name, group_level level)
{
    fprintf(file, "{\"schema\": %d, \"view\": \"%s\", \"by\": \"%s\",\n \"run\": ", SCHEMA,
            view_name, GROUP_LEVEL_NAMES[level]);
    write_value(file, json_of_run(made, unicode_valid), 0);
}

static void write_rows(FILE *file, const table *rows)
{
    fputc('[', file);
    for (size_t row = 0; row < rows->row_count; row++) {
        fputs(row ? ",\n   " : "\n   ", file);
        write_value(file, json_of_row(rows, row, unicode_valid), 0);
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
        write_value(file, json_of_row(&facts, 0, unicode_valid), JSON_EMBED);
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
    open_result(file, made, "summary", LEVEL_CLUSTER);
    fputs(",\n \"metrics\": ", file);
    write_value(file, json_of_row(&verdict->metrics, 0, unicode_valid), 0);
    fputs(",\n \"actions\": ", file);
    write_value(file, json_of_actions(verdict, unicode_valid), 0);
    fputs(",\n \"loops\": ", file);
    write_rows(file, &verdict->hot_loops_data);
    fputs("}\n", file);
}

/* An item of a list gets a line of its own. */
static void write_member(FILE *file, const datum *member)
{
    fprintf(file, ",\n \"%s\": ", member->key);
    if (member->kind != DATUM_LIST) {
        write_value(file, json_of_datum(member, unicode_valid), JSON_ENCODE_ANY);
        return;
    }
    fputc('[', file);
    for (size_t i = 0; i < member->members.count; i++) {
        fputs(i ? ",\n  " : "\n  ", file);
        write_value(file, json_of_datum(member->members.items[i], unicode_valid), JSON_ENCODE_ANY);
    }
    fputc(']', file);
}

static void write_page(const page *sheet, const render_target *target)
{
    FILE *file = target->file;
    fprintf(file, "{\"schema\": %d, \"view\": \"%s\"", SCHEMA, sheet->view);
    if (sheet->run) {
        fputs(",\n \"run\": ", file);
        write_value(file, json_of_run(sheet->run, unicode_valid), 0);
    }
    fputs(",\n \"warnings\": ", file);
    write_value(file, json_of_warnings(sheet->warnings.items, sheet->warnings.count, unicode_valid),
                0);
    for (size_t i = 0; i < sheet->data.members.count; i++) {
        write_member(file, sheet->data.members.items[i]);
    }
    fputs("}\n", file);
}

const format JSON_FORMAT = {"json", .shows_warnings = true, .groups = write_groups,
                            .summary = write_summary, .page = write_page};
