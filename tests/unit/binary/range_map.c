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

static void sorts_by_address_and_loses_nothing(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 300; round++) {
        ARRAY(elf_range) items = {0};
        unsigned shift = random_below(&seed, 44);
        uint32_t spread = 1U << random_below(&seed, 21);
        for (uint32_t count = random_below(&seed, 600); count > 0; count--) {
            elf_address address = (elf_address)random_below(&seed, spread) << shift;
            ARRAY_PUSH(&items, (elf_range){address, address ^ count});
        }
        ADDRESSES_SORT(&items);
        bool is_seen[600] = {false};
        for (size_t i = 0; i < items.count; i++) {
            assert_true(i == 0 || items.items[i - 1].start <= items.items[i].start);
            elf_address number = items.items[i].start ^ items.items[i].end;
            assert_in_range(number, 1, items.count);
            assert_false(is_seen[number]);
            is_seen[number] = true;
        }
        ARRAY_FREE(&items);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_painting_each_address),
                                       cmocka_unit_test(sorts_by_address_and_loses_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
