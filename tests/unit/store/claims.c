#include "unit/check.h"

#include "store/claim.h"
#include "store/experiment.h"

enum { MOST_RANKS = 20 };

static void only_the_last_rank_closes_in_any_order(void **state)
{
    (void)state;
    uint64_t seed = 7;
    for (uint32_t ranks = 1; ranks <= MOST_RANKS; ranks++) {
        claim *claims[MOST_RANKS];
        for (uint32_t rank = 0; rank < ranks; rank++) {
            claims[rank] =
                claim_new(&(claim_options){"exp", true, ranks, rank, "node"}, NULL, NULL);
            assert_non_null(claims[rank]);
            assert_true(claim_commit(claims[rank], NULL));
        }
        for (uint32_t left = ranks; left > 0; left--) {
            claim **next = &claims[random_below(&seed, left)];
            assert_int_equal(claim_finish(*next, ranks), left == 1);
            claim_free(*next);
            *next = claims[left - 1];
        }
    }
}

static claim *claim_as(int64_t rank)
{
    claim *held = claim_new(&(claim_options){"twice", true, 1, rank, "node"}, NULL, NULL);
    assert_non_null(held);
    return held;
}

static void closing_one_run_spares_the_next_of_the_same_job(void **state)
{
    (void)state;
    claim *claims[] = {claim_as(0), claim_as(1), NULL, NULL};
    assert_false(claim_finish(claims[0], 2));
    claims[2] = claim_as(0);
    assert_true(claim_finish(claims[1], 2));
    claim_tidy(claims[1]);
    claims[3] = claim_as(1);
    assert_true(claim_commit(claims[2], NULL) && claim_commit(claims[3], NULL));
    text_list streams = {0};
    assert_true(experiment_list_streams("twice", &streams, NULL));
    assert_int_equal(streams.count, 2);
    text_list_free(&streams);
    for (size_t i = 0; i < 4; i++) {
        claim_free(claims[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_last_rank_closes_in_any_order),
        cmocka_unit_test(closing_one_run_spares_the_next_of_the_same_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
