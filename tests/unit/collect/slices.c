#include "unit/check.h"

#include "base/clock.h"
#include "collect/slice_clock.h"

static const uint64_t DAY_NS = 86400 * NS_PER_S;

/* The worst moment is just before a slice is written, here by a recorder that is 0.4 s late. */
static void a_kill_loses_at_most_2_seconds_or_2_percent(void **state)
{
    (void)state;
    for (uint64_t start_ns = 0; start_ns < 366 * DAY_NS; start_ns = slice_clock_end_ns(start_ns)) {
        uint64_t killed_ns = slice_clock_end_ns(start_ns) + 400 * NS_PER_MS;
        uint64_t lost_ns = killed_ns - start_ns;
        assert_true(lost_ns <= 2 * NS_PER_S || lost_ns <= killed_ns / 50);
    }
}

static void a_day_has_under_700_slices(void **state)
{
    (void)state;
    uint64_t time_ns = 0;
    for (int slice = 0; slice < 700; slice++) {
        time_ns = slice_clock_end_ns(time_ns);
    }
    assert_true(time_ns > DAY_NS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kill_loses_at_most_2_seconds_or_2_percent),
        cmocka_unit_test(a_day_has_under_700_slices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
