/* RFC 4180, with an empty field for an unknown value. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/unicode.h"
#include "render/render.h"
#include "report/facts.h"

static void write_text(FILE *file, const char *text)
{
    char *printable = unicode_printable(text);
    /* A spreadsheet would run these as a formula, quoted or not. Compiler flags can call nothing,
     * and scripts need them as they are. */
    const char *first = printable + strspn(printable, " ");
    bool is_flags = *first == '-' && isalpha((unsigned char)first[1]) && !strpbrk(first, "(|!");
    bool is_formula = *first && strchr("=+-@", *first) && !is_flags;
    bool needs_quotes = is_formula || strpbrk(printable, ",;\"");
    fputs(is_formula ? "\"'" : needs_quotes ? "\"" : "", file);
    for (const char *c = printable; *c; c++) {
        if (*c == '"') {
            fputc('"', file);
        }
        fputc(*c, file);
    }
    fputs(needs_quotes ? "\"" : "", file);
    free(printable);
}

static void write_cell(FILE *file, cell value)
{
    switch (value.kind) {
    case CELL_TEXT:
        write_text(file, value.text);
        break;
    case CELL_INTEGER:
        fprintf(file, "%" PRId64, value.integer);
        break;
    case CELL_REAL:
        fprintf(file, "%.*g", DATA_DIGITS, value.real);
        break;
    case CELL_FLAG:
        fputs(value.flag ? "true" : "false", file);
        break;
    case CELL_UNKNOWN:
        break;
    }
}

static char separator(const render_target *target)
{
    return target->is_maqao_csv ? ';' : ',';
}

/* `row` is SIZE_MAX for the header. A row may have an address of its own, which is more exact than
 * its group's. */
static void write_line(const render_target *target, const table *address, const table *rows,
                       size_t row)
{
    size_t count = GROUP_ADDRESS_COLUMNS + rows->column_count;
    size_t first = target->is_maqao_csv ? GROUP_ADDRESS_COLUMNS : 0;
    for (size_t place = 0; place < count; place++) {
        size_t index = (first + place) % count;
        bool is_address = index < GROUP_ADDRESS_COLUMNS;
        index -= is_address ? 0 : GROUP_ADDRESS_COLUMNS;
        const char *key = (is_address ? address : rows)->columns[index]->key;
        if (!is_address && facts_is_address_key(key)) {
            continue;
        }
        if (place) {
            fputc(separator(target), target->file);
        }
        if (row == SIZE_MAX) {
            fputs(key, target->file);
            continue;
        }
        cell own = is_address ? table_find(rows, row, key) : table_cell(rows, row, index);
        write_cell(target->file,
                   is_address && own.kind == CELL_UNKNOWN ? table_cell(address, 0, index) : own);
    }
    fputc('\n', target->file);
}

static void write_table(const render_target *target, const report *made, const group *threads,
                        const table *rows, bool with_header)
{
    table address = facts_of_group(made->loaded, threads);
    if (with_header) {
        write_line(target, &address, rows, SIZE_MAX);
    }
    for (size_t row = 0; row < rows->row_count; row++) {
        write_line(target, &address, rows, row);
    }
    table_free(&address);
}

static void write_groups(const report *made, const render_target *target)
{
    for (size_t i = 0; i < made->group_count; i++) {
        table rows = report_data_table(made, &made->groups[i]);
        write_table(target, made, &made->groups[i], &rows, i == 0);
        table_free(&rows);
    }
}

static void write_summary(const report *made, const summary *verdict, const render_target *target)
{
    write_table(target, made, made->whole, &verdict->metrics, true);
}

static void write_page(const page *sheet, const render_target *target)
{
    FILE *file = target->file;
    for (const char *const *path = sheet->csv_paths; *path; path++) {
        for (const char *c = *path; *c; c++) {
            fputc(*c == '.' ? '_' : *c, file);
        }
        fputc(path[1] ? separator(target) : '\n', file);
    }
    for (size_t i = 0; i < sheet->csv_rows->members.count; i++) {
        for (const char *const *path = sheet->csv_paths; *path; path++) {
            write_cell(file, datum_find(sheet->csv_rows->members.items[i], *path));
            fputc(path[1] ? separator(target) : '\n', file);
        }
    }
}

const format CSV_FORMAT = {"csv", .groups = write_groups, .summary = write_summary,
                           .page = write_page};
