#include "kmeans/input/table_layout.h"

#include <string.h>

#include "common/decimal.h"

/* In order of preference: a comma beside a semicolon is a decimal mark. */
#define SEPARATORS ";|, "

enum { MOST_HEADER_LINES = 1000 };

typedef struct {
    size_t fields, numbers;
    bool starts_with_number;
} row_census;

static bool separates(char character, char separator)
{
    return character == separator || (separator == ' ' && character == '\t');
}

static bool is_blank(text_span text)
{
    while (text.start < text.end && strchr(SEPARATORS "\t\"", *text.start)) {
        text.start++;
    }
    return text.start == text.end;
}

static bool is_comment(text_span row)
{
    /* A spreadsheet's #N/A or #DIV/0! in the first column is a damaged row. */
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"};
    if (*row.start != '#') {
        return *row.start == '%';
    }
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++) {
        size_t length = strlen(errors[i]);
        if (text_span_length(row) >= length && memcmp(row.start, errors[i], length) == 0) {
            return false;
        }
    }
    return true;
}

bool table_next_row(line_cursor *cursor, text_span *row)
{
    while (line_cursor_next(cursor, row)) {
        *row = text_span_trim(*row);
        if (!is_blank(*row) && !is_comment(*row)) {
            return true;
        }
    }
    return false;
}

bool table_next_field(text_span *row, char separator, text_span *field)
{
    if (is_blank(*row)) {
        return false;
    }
    *row = text_span_trim(*row);
    const char *end = row->start;
    for (bool quoted = false; end < row->end && (quoted || !separates(*end, separator)); end++) {
        quoted = quoted != (*end == '"');
    }
    *field = text_span_trim((text_span){row->start, end});
    if (text_span_length(*field) >= 2 && *field->start == '"' && field->end[-1] == '"') {
        *field = text_span_trim((text_span){field->start + 1, field->end - 1});
    }
    row->start = end < row->end ? end + 1 : end;
    return true;
}

static row_census take_census(text_span row, char separator)
{
    row_census census = {0};
    for (text_span field; table_next_field(&row, separator, &field); census.fields++) {
        if (decimal_parse(field).status != DECIMAL_INVALID) {
            census.numbers++;
            census.starts_with_number |= census.fields == 0;
        }
    }
    return census;
}

/* Finds the first row that is all numbers or, failing that, the first with the most numbers, where
 * the reader can then point at a column of names. */
static bool find_model_row(line_cursor cursor, table_layout *layout)
{
    size_t most_numbers = 0;
    text_span row;
    for (size_t seen = 0; seen <= MOST_HEADER_LINES && table_next_row(&cursor, &row); seen++) {
        for (const char *separator = SEPARATORS; *separator; separator++) {
            if (*separator != ' ' && !memchr(row.start, *separator, text_span_length(row))) {
                continue;
            }
            row_census census = take_census(row, *separator);
            bool clean = census.numbers == census.fields;
            if (clean || census.numbers > most_numbers) {
                most_numbers = census.numbers;
                *layout = (table_layout){*separator, census.fields, cursor.number, cursor};
            }
            if (clean) {
                return true;
            }
        }
    }
    return most_numbers > 0;
}

/* A title may hold a number, but has neither the shape of a row nor mostly numbers. */
static bool resembles_data(text_span row, const table_layout *layout)
{
    row_census census = take_census(row, layout->separator);
    return (census.numbers > 0 && census.fields == layout->columns) ||
           (census.starts_with_number && 2 * census.numbers >= census.fields) ||
           2 * census.numbers > census.fields;
}

bool table_layout_detect(text_span text, table_layout *layout)
{
    line_cursor cursor = {.rest = text};
    if (!find_model_row(cursor, layout)) {
        return false;
    }
    text_span row;
    do {
        layout->rows = cursor;
    } while (table_next_row(&cursor, &row) && !resembles_data(row, layout));
    return true;
}
