#include "unit/check.h"

#include "base/file.h"
#include "store/claim.h"

enum { MOST_RANKS = 20 };

static void only_the_last_rank_closes_in_any_order(void **state)
{
    (void)state;
    uint64_t seed = 7;
    for (uint32_t ranks = 1; ranks <= MOST_RANKS; ranks++) {
        claim *claims[MOST_RANKS];
        for (uint32_t rank = 0; rank < ranks; rank++) {
            claims[rank] = claim_new(&(claim_options){"exp", true, ranks, rank, "node"}, NULL);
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
    assert_true(file_remove_tree("exp"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_last_rank_closes_in_any_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
