/* Matrix files: Matrix Market and the "matlab" text form. docs/workload-files.md has the forms. */
#ifndef WORKLOADS_SPMV_FILES_MATRIX_FILE_H
#define WORKLOADS_SPMV_FILES_MATRIX_FILE_H

#include "spmv/matrix.h"

typedef enum { MATRIX_MARKET, MATRIX_MATLAB } matrix_format;

/* The contents decide the format. Returns false after a message with the line and the cause. Call
 * csr_matrix_free() in either case. */
bool matrix_file_read(const char *path, csr_matrix *matrix, matrix_format *format);

/* Every value reads back exactly. Returns false after a message. */
bool matrix_file_write(const char *path, const csr_matrix *matrix, matrix_format format);

#endif
