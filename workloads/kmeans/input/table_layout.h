/* How a text file of points is laid out: where its rows begin and what separates their fields. */
#ifndef WORKLOADS_KMEANS_INPUT_TABLE_LAYOUT_H
#define WORKLOADS_KMEANS_INPUT_TABLE_LAYOUT_H

#include "common/text_file.h"

typedef struct {
    char separator; /* ' ' stands for any run of spaces and tabs */
    size_t columns;
    size_t model_line; /* the row that gave the two above */
    line_cursor rows;  /* past any title and header */
} table_layout;

/* Returns false if the text has no row of numbers near its top. A damaged first row is not taken
 * for a header: it stays among the rows, for the reader to refuse. */
bool table_layout_detect(text_span text, table_layout *layout);

/* The next line that is neither blank, nor only separators, nor a comment. */
bool table_next_row(line_cursor *cursor, text_span *row);

/* Takes the first field off `row`, without padding and quotes. Returns false when none is left;
 * empty fields at the end of a row do not count. */
bool table_next_field(text_span *row, char separator, text_span *field);

#endif
