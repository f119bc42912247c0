#include "base/clock.h"
#include "collect/signal_queue.h"
#include "unit/check.h"

enum { WITNESS, OURS };

/* A queue, and what came out of it without a twin. */
typedef struct {
    signal_queue queue;
    int alone[64];
    size_t alone_count;
    size_t twins;
} scene;

static void advance(scene *self, uint64_t ms)
{
    for (queued_signal entry; signal_queue_take(&self->queue, ms * NS_PER_MS, &entry);) {
        if (entry.has_twin) {
            assert_true(entry.is_ours);
            self->twins++;
        } else {
            assert_in_range(self->alone_count, 0, 63);
            self->alone[self->alone_count++] = entry.number;
        }
    }
}

static void arrive(scene *self, uint64_t ms, int receiver, int number)
{
    advance(self, ms);
    queued_signal entry = {.number = number, .is_ours = receiver, .time_ns = ms * NS_PER_MS};
    signal_queue_add(&self->queue, entry);
}

/* `expected` ends with 0. */
static void assert_alone(scene *self, const int *expected)
{
    advance(self, 1000000);
    assert_int_equal(signal_queue_due_ns(&self->queue), UINT64_MAX);
    size_t count = 0;
    for (; expected[count]; count++) {
        assert_int_equal(self->alone[count], expected[count]);
    }
    assert_int_equal(self->alone_count, count);
    signal_queue_free(&self->queue);
}

static void lone_signals_wait_and_keep_their_order(void **state)
{
    (void)state;
    scene test = {0};
    arrive(&test, 0, OURS, SIGTERM);
    arrive(&test, 1, WITNESS, SIGHUP);
    arrive(&test, 2, OURS, SIGTERM);
    advance(&test, SIGNAL_GRACE_MS - 1);
    assert_int_equal(test.alone_count, 0);
    advance(&test, SIGNAL_GRACE_MS);
    assert_int_equal(test.alone_count, 1);
    assert_alone(&test, (int[]){SIGTERM, SIGHUP, SIGTERM, 0});
}

static void twins_find_each_other_at_any_moment(void **state)
{
    (void)state;
    uint64_t seed = 1;
    scene test = {0};
    uint64_t ms = 0;
    for (int sent = 0; sent < 2000; sent++) {
        int number = (int[]){SIGTERM, SIGUSR1, SIGCONT, SIGRTMIN}[random_below(&seed, 4)];
        int first = (int)random_below(&seed, 2);
        ms += random_below(&seed, 2 * SIGNAL_GRACE_MS);
        arrive(&test, ms, first, number);
        ms += random_below(&seed, SIGNAL_GRACE_MS);
        arrive(&test, ms, !first, number);
    }
    assert_true(test.twins > 1500);
    assert_alone(&test, (int[]){0});
}

static void only_real_time_signals_are_counted(void **state)
{
    (void)state;
    for (int once = WITNESS; once <= OURS; once++) {
        for (uint64_t place = 0; place < 3; place++) {
            scene test = {0};
            for (uint64_t ms = 0; ms < 3; ms++) {
                arrive(&test, ms, ms == place ? once : !once, SIGTERM);
                arrive(&test, ms, ms == place ? once : !once, SIGRTMIN);
            }
            assert_alone(&test, (int[]){SIGRTMIN, 0});
        }
    }
}

static void an_old_twin_covers_nothing(void **state)
{
    (void)state;
    scene test = {0};
    arrive(&test, 0, OURS, SIGTERM);
    arrive(&test, 0, WITNESS, SIGTERM);
    arrive(&test, SIGNAL_GRACE_MS, OURS, SIGTERM);
    assert_alone(&test, (int[]){SIGTERM, 0});
}

static void the_last_request_of_job_control_holds(void **state)
{
    (void)state;
    scene test = {0};
    arrive(&test, 0, OURS, SIGTSTP);
    arrive(&test, 1, OURS, SIGCONT);
    arrive(&test, 1, WITNESS, SIGCONT);
    arrive(&test, 2, OURS, SIGTTIN);
    arrive(&test, 3, OURS, SIGCONT);
    arrive(&test, 500, OURS, SIGCONT);
    arrive(&test, 501, OURS, SIGTSTP);
    assert_alone(&test, (int[]){SIGCONT, SIGTSTP, 0});
}

static void a_cancelled_request_is_no_twin(void **state)
{
    (void)state;
    scene test = {0};
    arrive(&test, 0, OURS, SIGTSTP);
    arrive(&test, 1, WITNESS, SIGCONT);
    arrive(&test, 1, WITNESS, SIGTSTP);
    arrive(&test, 30, OURS, SIGCONT);
    assert_alone(&test, (int[]){SIGCONT, 0});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lone_signals_wait_and_keep_their_order),
        cmocka_unit_test(twins_find_each_other_at_any_moment),
        cmocka_unit_test(only_real_time_signals_are_counted),
        cmocka_unit_test(an_old_twin_covers_nothing),
        cmocka_unit_test(the_last_request_of_job_control_holds),
        cmocka_unit_test(a_cancelled_request_is_no_twin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
