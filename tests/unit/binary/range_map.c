#include "binary/range_map.h"

#include "unit/check.h"

enum { SPACE = 64 };

static void agrees_with_painting_each_address(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        uint32_t painted[SPACE];
        for (size_t i = 0; i < SPACE; i++) {
            painted[i] = NO_INDEX;
        }
        range_map map = {0};
        for (uint32_t value = random_below(&seed, 20); value > 0; value--) {
            elf_range range = {random_below(&seed, SPACE), random_below(&seed, SPACE)};
            range_map_add(&map, range, value);
            for (elf_address at = range.start; at < range.end; at++) {
                painted[at] = value;
            }
        }
        range_map_finish(&map);
        for (elf_address at = 0; at < SPACE; at++) {
            assert_int_equal(range_map_get(&map, at), painted[at]);
        }
        ARRAY_FREE(&map);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_painting_each_address)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
