/* A matrix as a list of entries in any order, and its way into compressed rows. Every step is
 * parallel, and no result depends on the number of threads. */
#ifndef WORKLOADS_SPMV_FILES_ENTRIES_H
#define WORKLOADS_SPMV_FILES_ENTRIES_H

#include "spmv/matrix.h"

typedef struct {
    uint32_t row; /* from 0, like the column */
    uint32_t column : 31;
    uint32_t is_mirrored : 1; /* implied by symmetry, and not written in the file */
    double value;
} matrix_entry;

typedef struct {
    size_t rows, cols;
    size_t count;
    matrix_entry *entries; /* release them with free() */
} entry_list;

/* Where part `part` of `parts` even ones begins. */
static inline size_t entry_list_share(const entry_list *list, size_t part, size_t parts)
{
    return list->count * part / parts;
}

/* By row, then column. Duplicates keep their order. Returns false after a message. */
bool entry_list_sort(entry_list *list);

/* Fills `matrix` from a sorted list, summing duplicates in their order. Returns false after a
 * message that names `path`. Call csr_matrix_free() in either case. */
bool entry_list_compress(const entry_list *list, bool keeps_zeros, const char *path,
                         csr_matrix *matrix);

#endif
