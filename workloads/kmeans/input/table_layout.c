#include "kmeans/input/table_layout.h"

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
            *layout = (table_layout){census.separator, census.fields, cursor.number, cursor};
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

bool table_layout_detect(line_cursor cursor, table_layout *layout)
{
    if (!find_model_row(cursor, layout)) {
        return false;
    }
    text_span row;
    do {
        layout->rows = cursor;
    } while (fields_next_row(&cursor, &row) && !resembles_data(row, layout));
    return true;
}
