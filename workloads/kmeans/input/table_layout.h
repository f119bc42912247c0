/* How a text file of points is laid out: where its rows begin and what separates their fields. */
#ifndef WORKLOADS_KMEANS_INPUT_TABLE_LAYOUT_H
#define WORKLOADS_KMEANS_INPUT_TABLE_LAYOUT_H

#include "common/text_span.h"

typedef struct {
    char separator; /* as in common/fields.h */
    size_t columns;
    size_t model_line;   /* the row that gave the two above */
    line_cursor rows;    /* past any title and header */
    size_t unnamed_line; /* of a header that names all columns but the first, or 0 */
    bool may_be_header;  /* the model row is 0,1,2..., above one with fractions */
} table_layout;

/* Returns false if the text has no row of numbers near its top. A damaged first row is not taken
 * for a header: it stays among the rows, for the reader to refuse. */
bool table_layout_detect(line_cursor cursor, table_layout *layout);

#endif
