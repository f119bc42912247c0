#include <stdio.h>

#include "common/decimal.h"
#include "common/output_file.h"
#include "spmv/files/matrix_file.h"

enum { LONGEST_LINE = 3 * (DECIMAL_LONGEST_PRINT + 1) };

/* The row that holds the non-zero at `position`. */
static size_t find_row(const csr_matrix *matrix, size_t position)
{
    size_t low = 0;
    for (size_t high = matrix->rows; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(matrix->row_start[middle] <= position ? &low : &high) = middle;
    }
    return low;
}

static char *print_entries(const void *context, size_t first, size_t last, char *out)
{
    const csr_matrix *matrix = context;
    size_t row = find_row(matrix, first);
    for (size_t i = first; i < last; i++) {
        while (matrix->row_start[row + 1] <= i) {
            row++;
        }
        out = decimal_print_whole(out, row + 1);
        *out++ = ' ';
        out = decimal_print_whole(out, (uint64_t)matrix->column[i] + 1);
        *out++ = ' ';
        out = decimal_print(out, matrix->value[i]);
        *out++ = '\n';
    }
    return out;
}

bool matrix_file_write(const char *path, const csr_matrix *matrix, matrix_format format)
{
    char heading[2 * LONGEST_LINE];
    snprintf(heading, sizeof heading,
             format == MATRIX_MATLAB
                 ? "%% %zux%zu %zu nonzeros\n"
                 : "%%%%MatrixMarket matrix coordinate real general\n%zu %zu %zu\n",
             matrix->rows, matrix->cols, matrix->nnz);
    output_text text = {heading, matrix->nnz, LONGEST_LINE, print_entries, matrix};
    return output_file_write(path, &text);
}
