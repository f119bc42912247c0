#include "unit/check.h"

#include "base/clock.h"
#include "collect/engines/ptrace/vitals.h"

static bool follows(uint64_t cpu_ms, uint64_t after_ms)
{
    thread_times earlier = {.cpu_ns = 50 * NS_PER_MS, .read_ns = NS_PER_S};
    thread_times later = {.cpu_ns = cpu_ms * NS_PER_MS, .read_ns = NS_PER_S + after_ms * NS_PER_MS};
    return vitals_can_follow(&earlier, &later);
}

static void a_thread_rests_or_works_and_its_clock_may_lag_by_a_tick(void **state)
{
    (void)state;
    assert_true(follows(50, 4));
    assert_true(follows(54, 4));
    assert_true(follows(63, 4));
    assert_true(follows(350, 300));
}

static void the_clock_of_another_thread_is_told_by_its_jump(void **state)
{
    (void)state;
    assert_false(follows(350, 4));
    assert_false(follows(1, 4));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_rests_or_works_and_its_clock_may_lag_by_a_tick),
        cmocka_unit_test(the_clock_of_another_thread_is_told_by_its_jump),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
