#include <float.h>
#include <math.h>

#include "spmv/check.h"
#include "unit/check.h"

/* Whether the check takes `y` for the sum of three values. A second row, far larger and always
 * right, would hide the error from a bound on the whole vector. */
static bool accepts(double a, double b, double c, double y)
{
    csr_matrix matrix = {
        2, 3, 4, (size_t[]){0, 3, 4}, (uint32_t[]){0, 1, 2, 0}, (double[]){a, b, c, 1e100}};
    return check_product(&matrix, (double[]){1, 1, 1}, (double[]){y, 1e100});
}

static void any_order_of_summing_passes(void **state)
{
    (void)state;
    assert_true(accepts(1e17, 1, -1e17, 0));
    assert_true(accepts(1e17, 1, -1e17, 1));
    assert_true(accepts(0.1, 0.2, 0.3, (0.1 + 0.2) + 0.3));
    assert_true(accepts(0.1, 0.2, 0.3, 0.1 + (0.2 + 0.3)));
}

static void the_bound_is_tight_at_any_scale(void **state)
{
    (void)state;
    for (int exponent = -1000; exponent <= 1000; exponent += 500) {
        double unit = ldexp(1, exponent);
        assert_true(accepts(unit, unit, 2 * unit, 4 * unit * (1 + 3 * DBL_EPSILON)));
        assert_false(accepts(unit, unit, 2 * unit, 4 * unit * (1 + 4 * DBL_EPSILON)));
    }
    assert_false(accepts(0, 0, 0, DBL_MIN));
}

static void what_is_not_finite_fails(void **state)
{
    (void)state;
    assert_false(accepts(1, 2, 3, NAN));
    assert_false(accepts(1, 2, 3, INFINITY));
    assert_false(accepts(DBL_MAX, -DBL_MAX, 0, 12345));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_order_of_summing_passes),
        cmocka_unit_test(the_bound_is_tight_at_any_scale),
        cmocka_unit_test(what_is_not_finite_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
