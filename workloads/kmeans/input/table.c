#include "kmeans/input/table.h"

#include <float.h>
#include <math.h>

#include "common/decimal.h"
#include "common/message.h"
#include "kmeans/input/table_layout.h"

enum { LONGEST_QUOTE = 40 };

typedef struct {
    text_span text;
    size_t line, column; /* from 1; line 0 means no such cell */
} cell;

typedef struct {
    const char *path;
    table_layout layout;
    cell first_point, first_comma; /* the first number with each decimal mark */
    bool comma_is_decimal;         /* shown by a value that no thousands separator explains */
} table_reader;

static bool refuse(const table_reader *reader, cell where, const char *cause)
{
    size_t length = text_span_length(where.text);
    bool cut = length > LONGEST_QUOTE;
    return message_fail("%s: line %zu, column %zu: '%.*s%s' %s", reader->path, where.line,
                        where.column, cut ? LONGEST_QUOTE : (int)length, where.text.start,
                        cut ? "..." : "", cause);
}

/* With both marks in one file, one of them separates thousands, and a guess would be 1000x off. */
static bool check_mark(table_reader *reader, cell where, decimal number)
{
    if (number.mark == '.' && !reader->first_point.line) {
        reader->first_point = where;
    }
    if (number.mark == ',' && !reader->first_comma.line) {
        reader->first_comma = where;
    }
    reader->comma_is_decimal |= number.mark == ',' && !number.may_be_grouped;
    if (reader->first_point.line && reader->first_comma.line) {
        return refuse(reader, where,
                      "mixes decimal points and commas with the numbers before it; "
                      "use one mark, and no thousands separators");
    }
    return true;
}

static bool read_cell(table_reader *reader, cell where, point_set *points, size_t row)
{
    decimal number = decimal_parse(where.text);
    if (text_span_length(where.text) == 0) {
        return refuse(reader, where, "is empty; fill in the value or remove the row");
    }
    if (number.status == DECIMAL_INVALID) {
        return refuse(reader, where,
                      "is not a number; keep only numeric columns, with no units or thousands "
                      "separators, and start a line of text with #");
    }
    if (number.status == DECIMAL_NOT_FINITE) {
        return refuse(reader, where, "is not a finite number; correct it or remove the row");
    }
    if (points->precision == PRECISION_F32 && fabs(number.value) > FLT_MAX) {
        return refuse(reader, where, "is too large for f32; use --precision f64");
    }
    if (where.column <= points->dims) {
        point_set_put(points, row, where.column - 1, number.value);
    }
    return check_mark(reader, where, number);
}

static bool read_row(table_reader *reader, text_span text, size_t line, point_set *points,
                     size_t row)
{
    cell where = {.line = line};
    while (table_next_field(&text, reader->layout.separator, &where.text)) {
        where.column++;
        if (!read_cell(reader, where, points, row)) {
            return false;
        }
    }
    if (where.column != points->dims) {
        return message_fail("%s: line %zu has %zu value%s, but line %zu has %zu; "
                            "every row needs the same number",
                            reader->path, line, where.column, where.column == 1 ? "" : "s",
                            reader->layout.model_line, points->dims);
    }
    return true;
}

/* Settles the count and dimensions of `points`. */
static bool measure(const table_reader *reader, point_set *points)
{
    const table_layout *layout = &reader->layout;
    if (points->dims && points->dims != layout->columns) {
        return message_fail("%s: line %zu has %zu values, but the command line calls for %zu",
                            reader->path, layout->model_line, layout->columns, points->dims);
    }
    line_cursor cursor = layout->rows;
    text_span row;
    size_t rows = 0;
    while ((!points->count || rows < points->count) && table_next_row(&cursor, &row)) {
        rows++;
    }
    if (rows < points->count) {
        return message_fail("%s holds %zu points, but the command line calls for %zu", reader->path,
                            rows, points->count);
    }
    points->count = rows;
    points->dims = layout->columns;
    return true;
}

static bool read_text(const char *path, text_span text, point_set *points)
{
    table_reader reader = {.path = path};
    if (!table_layout_detect(text, &reader.layout)) {
        return message_fail("%s: no row of numbers found; write one point to a line", path);
    }
    if (!measure(&reader, points) || !point_set_allocate(points, "the points")) {
        return false;
    }
    line_cursor cursor = reader.layout.rows;
    text_span line;
    for (size_t row = 0; row < points->count && table_next_row(&cursor, &line); row++) {
        if (!read_row(&reader, line, cursor.number, points, row)) {
            return false;
        }
    }
    if (reader.first_comma.line && !reader.comma_is_decimal && reader.layout.separator != ';') {
        return refuse(&reader, reader.first_comma,
                      "may have a decimal comma or a thousands separator; "
                      "use decimal points, and no thousands separators");
    }
    return true;
}

bool table_read(const char *path, point_set *points)
{
    text_file file;
    bool ok = text_file_load(&file, path) && read_text(path, file.text, points);
    text_file_free(&file);
    return ok;
}
