#include "render/html/table_packer.h"

#include <math.h>
#include <string.h>

#include "base/unicode.h"
#include "render/json_values.h"
#include "render/text_table.h"

static const char *const STYLE_NAMES[] = {
    [STYLE_LABEL] = "label",     [STYLE_NAME] = "name",       [STYLE_FUNCTION] = "function",
    [STYLE_BRANCH] = "function", [STYLE_CODE] = "code",       [STYLE_COUNT] = "count",
    [STYLE_SECONDS] = "seconds", [STYLE_PERCENT] = "percent", [STYLE_RATIO] = "count"};

/* A table of data, which no person reads as such, needs more digits to be drawn to scale. */
enum { DATA_DECIMALS = 5 };

typedef struct {
    size_t index;
    bool is_name;
    int decimals;
} packed_column;

typedef struct {
    ARRAY(packed_column) columns;
    json_t *names;
    json_t *name_numbers; /* by the JSON text of a member of `names` */
} packer;

/* That of its first cell that is known. */
static cell_kind kind_of_column(const table *tables, size_t count, size_t index)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t row = 0; row < tables[i].row_count; row++) {
            if (table_cell(&tables[i], row, index).kind != CELL_UNKNOWN) {
                return table_cell(&tables[i], row, index).kind;
            }
        }
    }
    return CELL_UNKNOWN;
}

static json_t *choose_columns(packer *self, const table *tables, size_t count,
                              bool compares_threads)
{
    json_t *list = json_array();
    bool is_data = false;
    for (size_t i = 0; count && i < tables->column_count; i++) {
        is_data |= !tables->columns[i]->title;
    }
    for (size_t i = 0; count && i < tables->column_count; i++) {
        const column *field = tables->columns[i];
        cell_kind kind = kind_of_column(tables, count, i);
        if (kind == CELL_UNKNOWN || (field->compares_threads && !compares_threads)) {
            continue;
        }
        packed_column added = {i, kind == CELL_TEXT && !field->compares_threads,
                               is_data ? DATA_DECIMALS : text_table_decimals(field)};
        ARRAY_PUSH(&self->columns, added);
        json_array_append_new(list, json_pack("{ss?,ss?,ss,si,sb,si}", "key", field->key, "title",
                                              field->title, "style", STYLE_NAMES[field->style],
                                              "decimals", kind == CELL_REAL ? added.decimals : 0,
                                              "is_name", added.is_name, "expendability",
                                              field->expendability));
    }
    return list;
}

/* Through printf, so that it rounds exactly as in the terminal. */
static json_t *rounded(double real, int decimals)
{
    char *text = text_format("%.*f", decimals, real);
    double shown = strtod(text, NULL);
    free(text);
    return shown == floor(shown) && fabs(shown) < 1e15 ? json_integer((json_int_t)shown)
                                                       : json_real(shown);
}

/* Takes over `names`. */
static json_t *intern_names(packer *self, json_t *names)
{
    char *key = json_dumps(names, JSON_COMPACT);
    json_t *number = json_object_get(self->name_numbers, key);
    if (!number) {
        number = json_integer((json_int_t)json_array_size(self->names));
        json_object_set_new_nocheck(self->name_numbers, key, number);
        json_array_append(self->names, names);
    }
    free(key);
    json_decref(names);
    return json_incref(number);
}

static json_t *pack_row(packer *self, const table *rows, size_t row)
{
    json_t *names = json_array();
    json_t *cells = json_array();
    for (size_t i = 0; i < self->columns.count; i++) {
        const packed_column *field = &self->columns.items[i];
        cell value = table_cell(rows, row, field->index);
        json_array_append_new(field->is_name ? names : cells,
                              value.kind == CELL_REAL ? rounded(value.real, field->decimals)
                                                      : json_of_cell(value, unicode_printable));
    }
    json_array_insert_new(cells, 0, intern_names(self, names));
    return cells;
}

static json_t *pack_table(packer *self, const table *rows)
{
    json_t *list = json_array();
    for (size_t row = 0; row < rows->row_count; row++) {
        json_array_append_new(list, pack_row(self, rows, row));
    }
    json_t *packed = json_pack("{so}", "rows", list);
    if (rows->omitted_rows) {
        json_object_set_new(packed, "omitted", json_integer((json_int_t)rows->omitted_rows));
    }
    if (rows->omitted_rows && rows->omitted_pct.kind == CELL_REAL) {
        json_object_set_new(packed, "omitted_pct", rounded(rows->omitted_pct.real, 1));
    }
    return packed;
}

json_t *table_packer_pack(const table *tables, size_t count, bool compares_threads)
{
    packer self = {.names = json_array(), .name_numbers = json_object()};
    json_t *columns = choose_columns(&self, tables, count, compares_threads);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, pack_table(&self, &tables[i]));
    }
    json_decref(self.name_numbers);
    ARRAY_FREE(&self.columns);
    return json_pack("{so,so,so}", "columns", columns, "names", self.names, "tables", list);
}
