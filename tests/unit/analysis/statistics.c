#include "unit/check.h"

#include <math.h>

#include "analysis/statistics.h"

#define VALUES(...)                                                                                \
    ((value_list){(double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double), 0})

static void the_reference_kmeans_is_a_tenth_serial(void **state)
{
    (void)state;
    value_list threads = VALUES(1, 2, 4, 8, 16, 32, 48, 64);
    value_list seconds = VALUES(95.74, 52.42, 30.70, 19.83, 14.39, 11.85, 10.95, 10.51);
    assert_float_equal(statistics_serial_fraction(&threads, &seconds, false), 0.095, 0.001);
}

static void exact_curves_give_their_fraction(void **state)
{
    (void)state;
    value_list cores = VALUES(2, 4, 8);
    assert_float_equal(statistics_serial_fraction(&cores, &VALUES(5, 3, 2), false), 1.0 / 9, 1e-6);
    assert_float_equal(statistics_serial_fraction(&cores, &VALUES(5, 7, 11), true), 0.25, 1e-6);
    assert_float_equal(statistics_serial_fraction(&cores, &VALUES(9, 4, 1), false), 0, 0);
    assert_float_equal(statistics_serial_fraction(&cores, &VALUES(1, 2, 3), false), 1, 0);
    assert_true(isnan(statistics_serial_fraction(&VALUES(4, 4), &VALUES(1, 2), false)));
}

static void t_limits_are_those_of_the_tables(void **state)
{
    (void)state;
    assert_float_equal(statistics_t_limit(0.05, 3), 3.182, 0.002);
    assert_float_equal(statistics_t_limit(0.01, 10), 3.169, 0.002);
    assert_float_equal(statistics_t_limit(0.001, 5), 6.869, 0.005);
    assert_float_equal(statistics_t_limit(0.05, INFINITY), 1.96, 0.005);
}

static void only_a_value_far_from_the_rest_is_an_outlier(void **state)
{
    (void)state;
    value_list values = VALUES(1.00, 1.02, 0.99, 1.5, 1.03);
    for (size_t i = 0; i < values.count; i++) {
        assert_int_equal(statistics_is_outlier(&values, i, 0), i == 3);
    }
    assert_false(statistics_is_outlier(&values, 3, 0.1));
    assert_float_equal(statistics_describe(&values).median, 1.02, 0);
    assert_float_equal(statistics_describe(&values).spread, 0.5, 1e-6);
}

static double normal(uint64_t *seed)
{
    double sum = -6;
    for (int i = 0; i < 12; i++) {
        sum += random_below(seed, 1 << 20) / (double)(1 << 20);
    }
    return sum;
}

/* The share of `trials` comparisons, each of `tests` times, in which any has that verdict. */
static double share_of(change_verdict verdict, double factor, double noise, size_t runs,
                       size_t tests)
{
    enum { TRIALS = 150 };
    uint64_t seed = runs;
    int found = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        bool has_one = false;
        for (size_t test = 0; test < tests; test++) {
            timings sides[2] = {{.is_exact = true}, {.is_exact = true}};
            for (size_t i = 0; i < 2 * runs; i++) {
                ARRAY_PUSH(&sides[i % 2].seconds,
                           (i % 2 ? factor : 1) * exp(noise * normal(&seed)));
            }
            has_one |= statistics_judge(&sides[0], &sides[1], tests, true).verdict == verdict;
            ARRAY_FREE(&sides[0].seconds);
            ARRAY_FREE(&sides[1].seconds);
        }
        found += has_one;
    }
    return (double)found / TRIALS;
}

static void equal_times_seldom_get_a_verdict(void **state)
{
    (void)state;
    assert_true(share_of(VERDICT_SLOWER, 1, 0.03, 3, 6) < 0.05);
    assert_true(share_of(VERDICT_FASTER, 1, 0.15, 5, 6) < 0.08);
    assert_true(share_of(VERDICT_SLOWER, 1, 0.10, 1, 6) < 0.05);
}

static void real_changes_get_theirs(void **state)
{
    (void)state;
    assert_true(share_of(VERDICT_SLOWER, 2, 0.10, 3, 1) > 0.95);
    assert_true(share_of(VERDICT_FASTER, 0.9, 0.02, 5, 1) > 0.95);
}

static void few_samples_hide_a_change(void **state)
{
    (void)state;
    timings before = {VALUES(0.02, 0.02, 0.02), .period_s = 0.01};
    timings after = {VALUES(0.04, 0.04, 0.04), .period_s = 0.01};
    assert_int_equal(statistics_judge(&before, &after, 1, true).verdict, VERDICT_UNCLEAR);
    before.period_s = after.period_s = 0.0001;
    assert_int_equal(statistics_judge(&before, &after, 1, true).verdict, VERDICT_SLOWER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_kmeans_is_a_tenth_serial),
        cmocka_unit_test(exact_curves_give_their_fraction),
        cmocka_unit_test(t_limits_are_those_of_the_tables),
        cmocka_unit_test(only_a_value_far_from_the_rest_is_an_outlier),
        cmocka_unit_test(equal_times_seldom_get_a_verdict),
        cmocka_unit_test(real_changes_get_theirs),
        cmocka_unit_test(few_samples_hide_a_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
