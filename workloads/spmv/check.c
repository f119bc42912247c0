#include "spmv/check.h"

#include <float.h>
#include <math.h>

#include "common/message.h"

typedef struct {
    double sum, tolerance;
} serial_row;

/* A sum of n products, in any order and fused or not, is within nu / (1 - nu) times the sum of
 * their magnitudes of the truth, where u = DBL_EPSILON / 2. Two such sums differ by twice that, and
 * 1% covers the denominator and the rounding of the bound. Underflow costs half the least double
 * for each product. */
static serial_row multiply_row(const csr_matrix *matrix, const double *x, size_t row)
{
    double sum = 0;
    double magnitude = 0;
    for (size_t k = matrix->row_start[row]; k < matrix->row_start[row + 1]; k++) {
        double term = matrix->value[k] * x[matrix->column[k]];
        sum += term;
        magnitude += fabs(term);
    }
    double terms = (double)csr_row_length(matrix, row);
    double tolerance = 1.01 * terms * DBL_EPSILON * magnitude;
    /* Skipped where it changes nothing, since arithmetic on subnormal numbers is slow. */
    return (serial_row){sum, tolerance < 0x1p-900 ? tolerance + terms * DBL_TRUE_MIN : tolerance};
}

bool check_product(const csr_matrix *matrix, const double *x, const double *y)
{
    size_t wrong = 0;
    size_t first = SIZE_MAX;
#pragma omp parallel for schedule(static) reduction(+ : wrong) reduction(min : first)
    for (size_t row = 0; row < matrix->rows; row++) {
        serial_row serial = multiply_row(matrix, x, row);
        if (!(isfinite(serial.tolerance) && fabs(y[row] - serial.sum) <= serial.tolerance)) {
            wrong++;
            first = row < first ? row : first;
        }
    }
    if (wrong == 0) {
        return true;
    }
    serial_row serial = multiply_row(matrix, x, first);
    if (!isfinite(serial.tolerance)) {
        return message_fail("row %zu of the product overflows; scale the matrix down", first + 1);
    }
    return message_fail("wrong result in %zu of %zu rows: row %zu is %.17g, but the serial product "
                        "gives %.17g within %.3g",
                        wrong, matrix->rows, first + 1, y[first], serial.sum, serial.tolerance);
}
