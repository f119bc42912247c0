#include "common/fields.h"

#include <string.h>

#include "common/decimal.h"

/* In order of preference: a comma beside a semicolon is a decimal mark. */
#define SEPARATORS ";|, "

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
        if (text_span_starts_with(row, errors[i])) {
            return false;
        }
    }
    return true;
}

bool fields_is_row(text_span line)
{
    return !is_blank(line) && !is_comment(line);
}

bool fields_next_row(line_cursor *cursor, text_span *row)
{
    while (line_cursor_next(cursor, row)) {
        *row = text_span_trim(*row);
        if (fields_is_row(*row)) {
            return true;
        }
    }
    return false;
}

bool fields_next(text_span *row, char separator, text_span *field)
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

row_census fields_census(text_span row, char separator)
{
    row_census census = {.separator = separator};
    for (text_span field; fields_next(&row, separator, &field); census.fields++) {
        if (decimal_parse(field).status != DECIMAL_INVALID) {
            census.numbers++;
            census.starts_with_number |= census.fields == 0;
        }
    }
    return census;
}

row_census fields_best_census(text_span row)
{
    row_census best = {.separator = ' ', .fields = 1};
    for (const char *separator = SEPARATORS; *separator; separator++) {
        if (*separator != ' ' && !memchr(row.start, *separator, text_span_length(row))) {
            continue;
        }
        row_census census = fields_census(row, *separator);
        if (census.numbers == census.fields) {
            return census;
        }
        best = census.numbers > best.numbers ? census : best;
    }
    return best;
}
