#include "spmv/tuned/long_rows.h"

#include "common/memory.h"

enum { PIECE_ENTRIES = 4 * LONG_ROW };

bool long_rows_find(long_rows *found, const csr_matrix *matrix)
{
    /* Every piece stands for at least LONG_ROW entries of its row. */
    row_piece *pieces = memory_array(matrix->nnz / LONG_ROW, 1, sizeof *pieces, "the long rows");
    *found = (long_rows){0, pieces};
    if (!pieces) {
        return false;
    }
#pragma omp parallel for schedule(static)
    for (size_t row = 0; row < matrix->rows; row++) {
        size_t length = csr_row_length(matrix, row);
        if (length <= LONG_ROW) {
            continue;
        }
        size_t count = (length + PIECE_ENTRIES - 1) / PIECE_ENTRIES;
        size_t place;
#pragma omp atomic capture
        place = found->count += count;
        size_t first = matrix->row_start[row];
        for (size_t i = 0; i < count; i++) {
            pieces[place - count + i] =
                (row_piece){row, first + length * i / count, first + length * (i + 1) / count, 0};
        }
    }
    return true;
}

void long_rows_multiply(const long_rows *rows, const tuned_kernel *kernel, const csr_matrix *matrix,
                        const double *x, double *y)
{
    row_piece *pieces = rows->pieces;
    if (rows->count == 0) {
        return;
    }
#pragma omp for schedule(guided)
    for (size_t i = 0; i < rows->count; i++) {
        pieces[i].sum = kernel->sum_entries(matrix, pieces[i].begin, pieces[i].end, x);
    }
#pragma omp for schedule(static) nowait
    for (size_t i = 0; i < rows->count; i++) {
        size_t row = pieces[i].row;
        if (pieces[i].begin == matrix->row_start[row]) {
            double sum = 0;
            for (size_t k = i; k < rows->count && pieces[k].row == row; k++) {
                sum += pieces[k].sum;
            }
            y[row] = sum;
        }
    }
}
