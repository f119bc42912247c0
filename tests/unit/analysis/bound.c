#include "analysis/roofline/bound.h"

#include <math.h>

#include "unit/check.h"

enum { KIB = 1 << 10, MIB = 1 << 20 };

static const double CLOSE = 1e-6;

/* 2.5 GHz. A triad gets 300, 80, 24 and 12 GB/s, and 8 cores together get 48 from memory. */
static const bound_machine CALIBRATED = {.is_calibrated = true,
                                         .limits = {.clock_ghz = 2.5,
                                                    .peaks = {{0, 10, 10}, {256, 40, 80}},
                                                    .peak_count = 2,
                                                    .tiers = {{.speed = {240, 300}},
                                                              {.speed = {120, 80}},
                                                              {.speed = {30, 24}},
                                                              {.speed = {16, 12}}},
                                                    .cpus = 8,
                                                    .all_cpus = {64, 48}},
                                         .cache_bytes = {48ULL * KIB, 2ULL * MIB, 105ULL * MIB},
                                         .nodes = 1};
static const bound_machine UNCALIBRATED = {.cache_bytes = {48ULL * KIB, 2ULL * MIB, 105ULL * MIB},
                                           .nodes = 1};

/* One that takes 1.25 cycles in L1, whatever its lanes, over this many elements. */
static bound_evidence triad(double lanes, double elements, double gbytes_per_s)
{
    return (bound_evidence){.ns = 24 * lanes / gbytes_per_s,
                            .trip_count = elements / lanes,
                            .threads = 1,
                            .core_cycles = 1.25,
                            .is_modelled = true,
                            .core_limit = BOUND_COMPUTE,
                            .flops = 2 * lanes,
                            .accessed_bytes = 24 * lanes,
                            .fetched_bytes = 24 * lanes,
                            .stores = true};
}

static loop_bound judge(bound_evidence loop, const bound_machine *machine)
{
    loop_bound found = bound_judge(&loop, machine);
    assert_true(found.kind != BOUND_UNKNOWN || found.note);
    return found;
}

static void a_triad_is_bound_by_the_core_when_small_and_by_memory_when_large(void **state)
{
    (void)state;
    const bound_machine *const machines[] = {&CALIBRATED, &UNCALIBRATED};
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(judge(triad(1, 1000, 45), machines[i]).kind, BOUND_COMPUTE);
        assert_int_equal(judge(triad(4, 1000, 150), machines[i]).kind, BOUND_COMPUTE);
        for (int lanes = 1; lanes <= 8; lanes *= 2) {
            loop_bound large = judge(triad(lanes, 1e7, 9), machines[i]);
            assert_int_equal(large.kind, BOUND_MEMORY);
            assert_float_equal(large.gain_limit, 1, CLOSE);
            assert_true(fabs(large.footprint_bytes - 2.4e8) < 1);
        }
    }
}

static void headroom_is_the_distance_to_the_nearest_roof(void **state)
{
    (void)state;
    assert_float_equal(judge(triad(1, 1000, 40), &CALIBRATED).headroom, 300.0 / 40, CLOSE);
    assert_float_equal(judge(triad(1, 2e4, 40), &CALIBRATED).gain_limit, 80.0 / 40, CLOSE);
    assert_float_equal(judge(triad(1, 1e7, 8), &CALIBRATED).headroom, 12.0 / 8, CLOSE);
    assert_float_equal(judge(triad(1, 1e7, 13), &CALIBRATED).headroom, 1, CLOSE);
    bound_evidence dense = triad(1, 1000, 48);
    dense.flops = 8;
    assert_float_equal(judge(dense, &CALIBRATED).headroom, 40.0 / 16, CLOSE);
    dense.is_single = true;
    assert_float_equal(judge(dense, &CALIBRATED).headroom, 80.0 / 16, CLOSE);
    assert_true(judge(triad(1, 1e7, 8), &UNCALIBRATED).headroom == 0);
}

static void each_cache_is_named(void **state)
{
    (void)state;
    loop_bound second = judge(triad(4, 2e4, 64), &CALIBRATED);
    assert_true(second.kind == BOUND_CACHE && second.level == TIER_L2);
    assert_float_equal(second.gain_limit, 80.0 / 64, CLOSE);
    loop_bound third = judge(triad(4, 3e5, 21), &CALIBRATED);
    assert_true(third.kind == BOUND_CACHE && third.level == TIER_L3);
    loop_bound some = judge(triad(4, 2e4, 50), &UNCALIBRATED);
    assert_true(some.kind == BOUND_CACHE && !some.has_level && some.waits_for_data);
}

static void a_cache_that_the_guest_does_not_get_counts_as_memory(void **state)
{
    (void)state;
    assert_int_equal(judge(triad(1, 2e6, 11), &CALIBRATED).kind, BOUND_MEMORY);
    assert_int_equal(judge(triad(1, 2e6, 11), &UNCALIBRATED).kind, BOUND_MEMORY);
    loop_bound unsure = judge(triad(1, 5e5, 11), &UNCALIBRATED);
    assert_true(unsure.kind == BOUND_UNKNOWN && unsure.waits_for_data);
}

static void short_rows_of_a_large_array_are_told_by_their_speed(void **state)
{
    (void)state;
    assert_int_equal(judge(triad(1, 500, 11), &CALIBRATED).kind, BOUND_MEMORY);
    assert_int_equal(judge(triad(1, 500, 11), &UNCALIBRATED).kind, BOUND_UNKNOWN);
    assert_int_equal(judge(triad(1, 5, 11), &CALIBRATED).kind, BOUND_UNKNOWN);
    bound_evidence branchy = triad(1, 500, 11);
    branchy.is_erratic = true;
    assert_int_equal(judge(branchy, &CALIBRATED).kind, BOUND_UNKNOWN);
}

static void a_shared_core_passes_for_compute_only_where_the_data_seems_reused(void **state)
{
    (void)state;
    const bound_machine *const machines[] = {&CALIBRATED, &UNCALIBRATED};
    for (size_t i = 0; i < 2; i++) {
        bound_evidence loop = triad(1, 1000, 15);
        loop.core_cycles = 1.5;
        loop_bound found = judge(loop, machines[i]);
        assert_true(found.kind == BOUND_COMPUTE && found.note);
        loop.may_move_on = true;
        assert_int_equal(judge(loop, machines[i]).kind, BOUND_UNKNOWN);
    }
}

static void threads_share_the_bandwidth_of_memory(void **state)
{
    (void)state;
    bound_evidence loop = triad(1, 1e7, 5);
    loop.threads = 8;
    assert_float_equal(judge(loop, &CALIBRATED).roof, 48.0 / 8, CLOSE);
    loop.threads = 64;
    assert_float_equal(judge(loop, &CALIBRATED).roof, 48.0 / 8, CLOSE);
    loop.threads = 2;
    assert_float_equal(judge(loop, &CALIBRATED).roof, 12, CLOSE);
    loop.stores = false;
    loop.ns = 2;
    assert_float_equal(judge(loop, &CALIBRATED).roof, 16, CLOSE);
}

static void heavy_work_on_large_arrays_is_not_bound_by_memory(void **state)
{
    (void)state;
    bound_evidence loop = triad(1, 1e7, 3);
    loop.core_cycles = 18;
    loop.core_limit = BOUND_CHAIN;
    assert_int_equal(judge(loop, &CALIBRATED).kind, BOUND_CHAIN);
    assert_float_equal(judge(loop, &CALIBRATED).gain_limit, 12.0 / 3, CLOSE);
    assert_int_equal(judge(loop, &UNCALIBRATED).kind, BOUND_CHAIN);
}

static void a_slow_loop_is_blamed_on_latency_only_if_it_waits_at_scattered_loads(void **state)
{
    (void)state;
    bound_evidence loop = triad(1, 1e7, 0.5);
    assert_int_equal(judge(loop, &CALIBRATED).kind, BOUND_UNKNOWN);
    assert_int_equal(judge(loop, &UNCALIBRATED).kind, BOUND_UNKNOWN);
    loop.is_scattered = loop.is_erratic = true;
    assert_int_equal(judge(loop, &CALIBRATED).kind, BOUND_MEMORY_LATENCY);
    assert_int_equal(judge(loop, &UNCALIBRATED).kind, BOUND_MEMORY_LATENCY);
}

static void unknown_caches_and_a_missing_model_leave_what_is_safe(void **state)
{
    (void)state;
    assert_int_equal(judge(triad(1, 1e7, 9), &(bound_machine){.nodes = 1}).kind, BOUND_MEMORY);
    assert_int_equal(judge(triad(1, 1e5, 9), &(bound_machine){.nodes = 1}).kind, BOUND_UNKNOWN);
    bound_evidence loop = triad(1, 500, 11);
    loop.is_modelled = false;
    assert_int_equal(judge(loop, &CALIBRATED).kind, BOUND_UNKNOWN);
    loop.trip_count = 1e7;
    assert_int_equal(judge(loop, &CALIBRATED).kind, BOUND_MEMORY);
}

static void a_short_loop_gains_less_than_its_lanes(void **state)
{
    (void)state;
    assert_float_equal(bound_short_gain(3, 4), 1, CLOSE);
    assert_float_equal(bound_short_gain(9.5, 4), 9.5 / 3.5, CLOSE);
    assert_float_equal(bound_short_gain(1e9, 8), 8, 1e-5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_triad_is_bound_by_the_core_when_small_and_by_memory_when_large),
        cmocka_unit_test(headroom_is_the_distance_to_the_nearest_roof),
        cmocka_unit_test(each_cache_is_named),
        cmocka_unit_test(a_cache_that_the_guest_does_not_get_counts_as_memory),
        cmocka_unit_test(short_rows_of_a_large_array_are_told_by_their_speed),
        cmocka_unit_test(a_shared_core_passes_for_compute_only_where_the_data_seems_reused),
        cmocka_unit_test(threads_share_the_bandwidth_of_memory),
        cmocka_unit_test(heavy_work_on_large_arrays_is_not_bound_by_memory),
        cmocka_unit_test(a_slow_loop_is_blamed_on_latency_only_if_it_waits_at_scattered_loads),
        cmocka_unit_test(unknown_caches_and_a_missing_model_leave_what_is_safe),
        cmocka_unit_test(a_short_loop_gains_less_than_its_lanes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
