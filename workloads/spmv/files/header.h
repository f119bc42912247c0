/* What the top of a matrix file says about the entries below it. */
#ifndef WORKLOADS_SPMV_FILES_HEADER_H
#define WORKLOADS_SPMV_FILES_HEADER_H

#include "common/text_file.h"
#include "spmv/files/matrix_file.h"

typedef enum { FIELD_REAL, FIELD_INTEGER, FIELD_PATTERN } matrix_field;
typedef enum { SYMMETRY_GENERAL, SYMMETRY_SYMMETRIC, SYMMETRY_SKEW } matrix_symmetry;

typedef struct {
    matrix_format format;
    bool is_array; /* values alone, column after column */
    matrix_field field;
    matrix_symmetry symmetry;
    size_t rows, cols;
    size_t entries;   /* lines of them in the file */
    size_t size_line; /* where the three above are stated */
    size_t numbers;   /* in an entry */
    char separator;
    line_cursor body; /* in the file's head */
} matrix_header;

/* Returns false after a message, also if the header promises more than the file or the machine's
 * memory can hold. */
bool matrix_header_read(text_file *file, matrix_header *header);

#endif
