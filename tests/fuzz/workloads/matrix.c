/* A matrix that is read is well formed, and comes back the same from the writer. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "fuzz/fuzz_input.h"
#include "spmv/files/matrix_file.h"

enum { MOST_ENTRIES_IN_A_PIPE = 1000 };

static void require_well_formed(const csr_matrix *matrix)
{
    REQUIRE(matrix->row_start[0] == 0 && matrix->row_start[matrix->rows] == matrix->nnz);
    for (size_t row = 0; row < matrix->rows; row++) {
        size_t first = matrix->row_start[row];
        REQUIRE(first <= matrix->row_start[row + 1]);
        for (size_t i = first; i < matrix->row_start[row + 1]; i++) {
            REQUIRE(matrix->column[i] < matrix->cols && isfinite(matrix->value[i]));
            REQUIRE(i == first || matrix->column[i - 1] < matrix->column[i]);
        }
    }
}

static void require_same(const csr_matrix *a, const csr_matrix *b)
{
    REQUIRE(a->rows == b->rows && a->cols == b->cols && a->nnz == b->nnz);
    REQUIRE(memcmp(a->row_start, b->row_start, (a->rows + 1) * sizeof *a->row_start) == 0);
    for (size_t i = 0; i < a->nnz; i++) {
        REQUIRE(a->column[i] == b->column[i] && a->value[i] == b->value[i]);
    }
}

static void require_round_trip(const csr_matrix *matrix, matrix_format format)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    fuzz_input in = fuzz_input_adopt(ends[0]);
    fuzz_input out = fuzz_input_adopt(ends[1]);
    REQUIRE(matrix_file_write(out.path, matrix, format));
    fuzz_input_close(&out);
    csr_matrix copy;
    matrix_format found;
    REQUIRE(matrix_file_read(in.path, &copy, &found) && found == format);
    require_same(matrix, &copy);
    csr_matrix_free(&copy);
    fuzz_input_close(&in);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_input input = fuzz_input_open(data, size, size % 2 ? AS_PIPE : AS_FILE);
    csr_matrix matrix;
    matrix_format format;
    if (matrix_file_read(input.path, &matrix, &format)) {
        require_well_formed(&matrix);
        /* Merging can take a long matrix below the least density that the reader accepts. */
        bool is_dense_enough = matrix.rows <= 256 && matrix.cols <= 256;
        if (is_dense_enough && matrix.nnz <= MOST_ENTRIES_IN_A_PIPE) {
            require_round_trip(&matrix, format);
        }
    }
    csr_matrix_free(&matrix);
    fuzz_input_close(&input);
    return 0;
}
