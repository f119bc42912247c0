/* Reads rows of numbers from the chunks of common/text_records.h, and takes their traits for the
 * decimal marks that it meets. */
#ifndef WORKLOADS_COMMON_NUMBER_ROWS_H
#define WORKLOADS_COMMON_NUMBER_ROWS_H

#include "common/text_records.h"

enum { MOST_HEADER_ROWS = 1000 };

/* Extends the head until it holds `wanted` rows of numbers alone, more than MOST_HEADER_ROWS other
 * rows, or the whole file. Returns false after a message. */
bool number_rows_load_head(text_file *file, size_t wanted);

typedef struct {
    char separator; /* as in common/fields.h */
    size_t columns;
    struct {
        size_t line, column;
        text_excerpt excerpt;
    } first_comma;
} number_rows;

typedef struct {
    text_span text;
    size_t count; /* of its numbers, which may not be `columns`; 0 after the last row */
} number_row;

/* Reads the next row, and stores up to `columns` finite values. Returns false after a message. */
bool number_rows_next(number_rows *rows, text_chunk *chunk, number_row *row, double *values);

/* Prints the place and text of a field of the row last read, then `cause`. Columns count from 1.
 * Returns false. */
bool number_rows_refuse(const number_rows *rows, const text_chunk *chunk, number_row row,
                        size_t column, const char *cause);

/* After the last row: refuses commas that could all be thousands separators. */
bool number_rows_check_marks(const number_rows *rows, const char *path, unsigned traits);

#endif
