/* The header of NumPy's .npy format, versions 1 to 3. */
#ifndef WORKLOADS_KMEANS_INPUT_NPY_HEADER_H
#define WORKLOADS_KMEANS_INPUT_NPY_HEADER_H

#include "common/input_file.h"

#define NPY_MAGIC "\x93NUMPY"

typedef enum { NPY_FLOAT, NPY_SIGNED, NPY_UNSIGNED } npy_kind;

typedef struct {
    npy_kind kind;
    size_t item_size; /* 1, 2, 4 or 8 bytes */
    bool is_big_endian, is_fortran_order;
    size_t rows, columns; /* at least 1; their product with `item_size` does not overflow */
} npy_header;

/* Leaves `input` at the first value. Returns false after a message, also for an array that is no
 * table of real numbers. */
bool npy_header_read(input_file *input, npy_header *header);

#endif
