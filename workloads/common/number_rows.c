#include "common/number_rows.h"

#include "common/decimal.h"
#include "common/fields.h"
#include "common/message.h"

enum {
    HAS_POINT = 1,
    HAS_COMMA = 2,
    HAS_DECIMAL_COMMA = 4, /* one that no thousands separator explains */
};

static bool head_suffices(line_cursor cursor, size_t wanted)
{
    size_t others = 0;
    for (text_span row; wanted && others <= MOST_HEADER_ROWS && fields_next_row(&cursor, &row);) {
        row_census census = fields_best_census(row);
        wanted -= census.numbers == census.fields;
        others += census.numbers != census.fields;
    }
    return wanted == 0 || others > MOST_HEADER_ROWS;
}

bool number_rows_load_head(text_file *file, size_t wanted)
{
    while (!file->ended && !head_suffices(text_file_head(file), wanted)) {
        if (!text_file_extend_head(file)) {
            return false;
        }
    }
    return true;
}

static unsigned traits_of(const decimal *number)
{
    if (number->mark == ',') {
        return number->may_be_grouped ? HAS_COMMA : HAS_COMMA | HAS_DECIMAL_COMMA;
    }
    return number->mark ? HAS_POINT : 0;
}

static const char *skip_padding(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\t')) {
        at++;
    }
    return at;
}

/* The quick way, for a line with the right count of bare numbers and no new trait. It leaves any
 * other line where it is. */
static bool read_plain_row(const number_rows *rows, text_chunk *chunk, number_row *row,
                           double *values)
{
    const char *end = chunk->lines.rest.end;
    const char *at = skip_padding(chunk->lines.rest.start, end);
    char separator = rows->separator;
    row->text.start = at;
    for (size_t column = 0; column < rows->columns; column++) {
        decimal number;
        const char *stop = decimal_scan((text_span){at, end}, separator != ',', &number);
        if (number.status != DECIMAL_OK || (traits_of(&number) & ~chunk->traits)) {
            return false;
        }
        values[column] = number.value;
        at = skip_padding(stop, end);
        if (at < end && *at == separator) {
            at = skip_padding(at + 1, end);
        } else if (column + 1 < rows->columns && (separator != ' ' || at == stop)) {
            return false;
        }
    }
    if (at < end && *at != '\n' && *at != '\r') {
        return false;
    }
    row->text.end = at;
    row->count = rows->columns;
    line_cursor_pass(&chunk->lines, at);
    return true;
}

static bool refuse_field(const text_chunk *chunk, size_t column, text_span field, const char *cause)
{
    return text_chunk_fail(chunk, ", column %zu: '%s' %s", column, text_span_excerpt(field).text,
                           cause);
}

/* Returns what is wrong with the field, or NULL. */
static const char *judge(text_span field, const decimal *number, unsigned traits)
{
    if (text_span_length(field) == 0) {
        return "is empty; fill in the value or remove the row";
    }
    if (number->status == DECIMAL_INVALID) {
        return "is not a number; keep only numeric columns, with no units or thousands "
               "separators, and start a line of text with #";
    }
    if (number->status == DECIMAL_NOT_FINITE) {
        return "is not a finite number; correct it or remove the row";
    }
    /* One of the two marks then separates thousands, and a guess would be 1000x off. */
    if ((traits & HAS_POINT) && (traits & HAS_COMMA)) {
        return "mixes decimal points and commas with the numbers before it; "
               "use one mark, and no thousands separators";
    }
    return NULL;
}

static bool read_any_row(number_rows *rows, text_chunk *chunk, number_row *row, double *values)
{
    text_span rest = row->text;
    for (text_span field; fields_next(&rest, rows->separator, &field);) {
        size_t column = ++row->count;
        decimal number = decimal_parse(field);
        if (number.mark == ',' && !(chunk->traits & HAS_COMMA) && !chunk->is_draft) {
            rows->first_comma.line = chunk->lines.number;
            rows->first_comma.column = column;
            rows->first_comma.excerpt = text_span_excerpt(field);
        }
        chunk->traits |= traits_of(&number);
        const char *cause = judge(field, &number, chunk->traits);
        if (cause) {
            return refuse_field(chunk, column, field, cause);
        }
        if (column <= rows->columns) {
            values[column - 1] = number.value;
        }
    }
    return true;
}

bool number_rows_next(number_rows *rows, text_chunk *chunk, number_row *row, double *values)
{
    row->count = 0;
    return read_plain_row(rows, chunk, row, values) ||
           !fields_next_row(&chunk->lines, &row->text) || read_any_row(rows, chunk, row, values);
}

bool number_rows_refuse(const number_rows *rows, const text_chunk *chunk, number_row row,
                        size_t column, const char *cause)
{
    text_span field = {0};
    for (size_t i = 0; i < column; i++) {
        fields_next(&row.text, rows->separator, &field);
    }
    return refuse_field(chunk, column, field, cause);
}

bool number_rows_check_marks(const number_rows *rows, const char *path, unsigned traits)
{
    if (!(traits & HAS_COMMA) || (traits & HAS_DECIMAL_COMMA) || rows->separator == ';') {
        return true;
    }
    return message_fail("%s: line %zu, column %zu: '%s' may have a decimal comma or a thousands "
                        "separator; use decimal points, and no thousands separators",
                        path, rows->first_comma.line, rows->first_comma.column,
                        rows->first_comma.excerpt.text);
}
