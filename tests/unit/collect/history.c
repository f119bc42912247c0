#include "unit/check.h"

#include "base/clock.h"
#include "collect/stacks/history.h"
#include "collect/stacks/read_pace.h"

enum { NEEDED = 4 };

static const uint64_t GAP_NS = 2 * NS_PER_MS;

static void see(history *past, uint32_t value, uint64_t time_ns)
{
    history_add(past, &(sighting){value, time_ns, time_ns, GAP_NS, .follows_sample = true});
}

/* Reads `count` times, from `*time_ns` on. */
static void see_run(history *past, uint32_t value, int count, uint64_t *time_ns)
{
    for (int i = 0; i < count; i++) {
        see(past, value, *time_ns += GAP_NS);
    }
}

static void a_second_value_takes_back_all_but_bracketed_claims(void **state)
{
    (void)state;
    history past = {0};
    uint64_t time_ns = NS_PER_S;
    uint32_t value = 0;
    see_run(&past, 7, NEEDED - 1, &time_ns);
    assert_int_equal(history_value_at(&past, NS_PER_S, &value), BASIS_ONLY_VALUE);
    assert_false(history_upholds(&past, BASIS_ONLY_VALUE, NEEDED));
    see_run(&past, 7, 20, &time_ns);
    assert_true(history_upholds(&past, BASIS_ONLY_VALUE, NEEDED));

    see_run(&past, 8, 1, &time_ns);
    assert_false(history_upholds(&past, BASIS_ONLY_VALUE, NEEDED));
    assert_true(history_upholds(&past, BASIS_FIRST_RUN, NEEDED));
    assert_int_equal(history_value_at(&past, time_ns - GAP_NS / 2, &value), BASIS_NONE);
    assert_int_equal(history_value_at(&past, time_ns - 2 * GAP_NS, &value), BASIS_FIRST_RUN);
    assert_int_equal(value, 7);

    see_run(&past, 7, 1, &time_ns);
    assert_false(history_upholds(&past, BASIS_FIRST_RUN, NEEDED));
}

static void a_short_first_run_borrows_no_support(void **state)
{
    (void)state;
    history past = {0};
    uint64_t time_ns = NS_PER_S;
    uint32_t value = 0;
    see_run(&past, 7, 2, &time_ns);
    basis early = history_value_at(&past, time_ns - 1, &value);
    see_run(&past, 8, 100, &time_ns);
    assert_false(history_upholds(&past, early, NEEDED));
    assert_true(history_upholds(&past, history_value_at(&past, time_ns - 1, &value), NEEDED));
}

static void a_gap_that_could_hide_a_phase_is_no_bracket(void **state)
{
    (void)state;
    history past = {0};
    uint64_t time_ns = NS_PER_S;
    uint32_t value = 0;
    for (uint32_t phase = 0; phase < 3; phase++) {
        see_run(&past, phase % 2, 10, &time_ns);
    }
    see(&past, 0, time_ns + 20 * GAP_NS);
    assert_int_equal(history_value_at(&past, time_ns + 10 * GAP_NS, &value), BASIS_NONE);
}

static void reads_of_a_thread_that_stands_still_count_once(void **state)
{
    (void)state;
    history past = {0};
    for (uint64_t read = 1; read < 100; read++) {
        history_add(&past, &(sighting){1, read * GAP_NS, NS_PER_S, GAP_NS, .follows_sample = true});
    }
    assert_false(history_upholds(&past, BASIS_ONLY_VALUE, NEEDED));
}

static void an_exact_stack_outranks_the_reads(void **state)
{
    (void)state;
    history past = {0};
    uint64_t time_ns = NS_PER_S;
    see_run(&past, 1, 100, &time_ns);
    history_add_proof(&past, false);
    assert_false(history_upholds(&past, BASIS_ONLY_VALUE, NEEDED));
}

/* Two callers take turns, for random lengths of time up to `longest_ns`. Returns how many samples
 * keep a wrong caller, and adds up those that keep the right one. */
static int simulate(uint64_t seed, const uint64_t longest_ns[2], int *right)
{
    enum { READS = 500 };
    history past = {0};
    basis claimed[READS];
    bool is_right[READS];
    uint32_t caller = 0;
    uint64_t turn_ends_ns = 0;
    for (uint64_t read = 0; read < READS; read++) {
        uint64_t times_ns[] = {read * GAP_NS + 1 + random_below(&seed, GAP_NS - 1),
                               (read + 1) * GAP_NS};
        uint32_t callers[2];
        for (int i = 0; i < 2; i++) {
            while (turn_ends_ns < times_ns[i]) {
                caller = !caller;
                turn_ends_ns +=
                    longest_ns[caller] / 2 + random_below(&seed, longest_ns[caller] / 2);
            }
            callers[i] = caller;
        }
        see(&past, callers[1], times_ns[1]);
        uint32_t value = 0;
        claimed[read] = history_value_at(&past, times_ns[0], &value);
        is_right[read] = value == callers[0];
    }
    int wrong = 0;
    for (int read = 0; read < READS; read++) {
        if (history_upholds(&past, claimed[read], NEEDED)) {
            *right += is_right[read];
            wrong += !is_right[read];
        }
    }
    return wrong;
}

static void no_length_of_turns_gives_a_wrong_caller(void **state)
{
    (void)state;
    for (uint64_t turn_ns = 10000; turn_ns < NS_PER_S / 10; turn_ns *= 2) {
        int right = 0;
        for (uint64_t seed = 1; seed <= 20; seed++) {
            assert_int_equal(simulate(seed, (uint64_t[]){turn_ns, turn_ns}, &right), 0);
            assert_int_equal(simulate(seed, (uint64_t[]){19 * turn_ns, turn_ns}, &right), 0);
        }
        assert_true(turn_ns < 40 * NS_PER_MS || right > 40 * 450);
    }
}

static void reading_settles_at_its_share_of_the_time(void **state)
{
    (void)state;
    enum { ROUND_NS = 50000 };
    static const uint64_t period_ns = 4 * NS_PER_MS;
    read_pace pace = read_pace_start(period_ns);
    uint64_t spent_ns = 0;
    uint64_t sampled_ns = 0;
    for (uint64_t time_ns = 0; time_ns < 100 * NS_PER_S; time_ns += pace.pause_ns) {
        for (; sampled_ns < time_ns; sampled_ns += period_ns) {
            read_pace_add_sample(&pace);
        }
        read_pace_end_round(&pace, time_ns, ROUND_NS, true);
        spent_ns += ROUND_NS;
    }
    assert_in_range(spent_ns, 500 * NS_PER_MS, 650 * NS_PER_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_value_takes_back_all_but_bracketed_claims),
        cmocka_unit_test(a_short_first_run_borrows_no_support),
        cmocka_unit_test(a_gap_that_could_hide_a_phase_is_no_bracket),
        cmocka_unit_test(reads_of_a_thread_that_stands_still_count_once),
        cmocka_unit_test(an_exact_stack_outranks_the_reads),
        cmocka_unit_test(no_length_of_turns_gives_a_wrong_caller),
        cmocka_unit_test(reading_settles_at_its_share_of_the_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
