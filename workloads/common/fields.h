/* The rows of a text and the fields of a row, as CSV files and aligned columns have them. */
#ifndef WORKLOADS_COMMON_FIELDS_H
#define WORKLOADS_COMMON_FIELDS_H

#include "common/text_span.h"

/* Whether a trimmed line is neither blank, nor only separators, nor a comment. */
bool fields_is_row(text_span line);

/* The next line that is a row, trimmed. */
bool fields_next_row(line_cursor *cursor, text_span *row);

/* Takes the first field off `row`, without padding and quotes. Returns false when none is left;
 * empty fields at the end of a row do not count. The separator ' ' stands for any run of spaces and
 * tabs. */
bool fields_next(text_span *row, char separator, text_span *field);

typedef struct {
    char separator;
    size_t fields, numbers;
    bool starts_with_number;
} row_census;

row_census fields_census(text_span row, char separator);

/* The census with the first separator that leaves only numbers or, failing that, the most. */
row_census fields_best_census(text_span row);

#endif
