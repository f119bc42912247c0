#include "base/parallel.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "unit/check.h"

enum { JOBS = 3000 };

typedef struct {
    atomic_int runs[JOBS];
    atomic_size_t finished;
    atomic_size_t most_ahead;
    atomic_int held;
    size_t last;
} tally;

typedef struct {
    tally *owner;
    size_t index;
} result;

static void count_run(void *context, size_t index)
{
    ((tally *)context)->runs[index]++;
}

static void each_job_runs_once(void **state)
{
    (void)state;
    for (size_t count = 0; count <= JOBS; count = 3 * count + 1) {
        tally all = {0};
        parallel_for(count, count_run, &all);
        for (size_t i = 0; i < JOBS; i++) {
            assert_int_equal(all.runs[i], i < count);
        }
    }
}

static void *prepare(void *context, size_t index)
{
    tally *all = context;
    size_t ahead = index - all->finished;
    if (ahead > all->most_ahead) {
        all->most_ahead = ahead;
    }
    all->held++;
    result *made = malloc(sizeof *made);
    *made = (result){all, index};
    return made;
}

static void discard(void *prepared)
{
    ((result *)prepared)->owner->held--;
    free(prepared);
}

static bool finish(void *context, size_t index, void *prepared)
{
    tally *all = context;
    assert_int_equal(((result *)prepared)->index, index);
    assert_int_equal(all->finished++, index);
    discard(prepared);
    return index != all->last;
}

static void a_pipeline_keeps_order_stays_near_and_frees_all(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 100; round++) {
        size_t count = random_below(&seed, 200);
        tally all = {.last = random_below(&seed, 300)};
        assert_int_equal(
            parallel_pipeline(count, &(parallel_stages){prepare, finish, discard}, &all),
            all.last >= count);
        assert_int_equal(all.finished, all.last < count ? all.last + 1 : count);
        assert_int_equal(all.held, 0);
        assert_in_range(all.most_ahead, 0, 20);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_job_runs_once),
        cmocka_unit_test(a_pipeline_keeps_order_stays_near_and_frees_all)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
