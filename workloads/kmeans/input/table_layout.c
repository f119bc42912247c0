#include "kmeans/input/table_layout.h"

#include "common/decimal.h"
#include "common/fields.h"
#include "common/number_rows.h"

/* Finds the first row that is all numbers or, failing that, the first with the most numbers, where
 * the reader can then point at a column of names. */
static bool find_model_row(line_cursor cursor, table_layout *layout)
{
    size_t most_numbers = 0;
    text_span row;
    for (size_t seen = 0; seen <= MOST_HEADER_ROWS && fields_next_row(&cursor, &row); seen++) {
        row_census census = fields_best_census(row);
        bool clean = census.numbers == census.fields;
        if (clean || census.numbers > most_numbers) {
            most_numbers = census.numbers;
            *layout = (table_layout){.separator = census.separator,
                                     .columns = census.fields,
                                     .model_line = cursor.number};
        }
        if (clean) {
            return true;
        }
    }
    return most_numbers > 0;
}

/* A title may hold a number, but has neither the shape of a row nor mostly numbers. */
static bool resembles_data(text_span row, const table_layout *layout)
{
    row_census census = fields_census(row, layout->separator);
    return (census.numbers > 0 && census.fields == layout->columns) ||
           (census.starts_with_number && 2 * census.numbers >= census.fields) ||
           2 * census.numbers > census.fields;
}

/* Row names, as pandas and R write them by default: the header leaves their column's name empty or,
 * in R's write.table(), out. */
static bool names_all_but_first(text_span header, text_span row, const table_layout *layout)
{
    size_t names = fields_census(header, layout->separator).fields;
    if (names + 1 == layout->columns) {
        return *header.start == '"' && text_span_starts_with(row, "\"1\"") && row.end[-1] != '"';
    }
    text_span first;
    return names == layout->columns && fields_next(&header, layout->separator, &first) &&
           text_span_length(first) == 0;
}

/* pandas numbers the columns that have no names. */
static bool counts_columns(text_span row, line_cursor rest, const table_layout *layout)
{
    size_t column = 0;
    for (text_span field; fields_next(&row, layout->separator, &field); column++) {
        decimal number = decimal_parse(field);
        if (number.status != DECIMAL_OK || number.mark || number.value != (double)column) {
            return false;
        }
    }
    text_span next;
    if (column < 2 || !fields_next_row(&rest, &next)) {
        return false;
    }
    for (text_span field; fields_next(&next, layout->separator, &field);) {
        if (!decimal_parse(field).mark) {
            return false;
        }
    }
    return true;
}

bool table_layout_detect(line_cursor cursor, table_layout *layout)
{
    if (!find_model_row(cursor, layout)) {
        return false;
    }
    text_span header = {0};
    text_span row = {0};
    layout->rows = cursor;
    while (fields_next_row(&cursor, &row) && !resembles_data(row, layout)) {
        header = row;
        layout->rows = cursor;
    }
    if (!header.start) {
        layout->may_be_header = counts_columns(row, cursor, layout);
    } else if (names_all_but_first(header, row, layout)) {
        layout->unnamed_line = layout->rows.number;
    }
    return true;
}
