#include "unit/check.h"

#include "base/bytes.h"
#include "base/index_map.h"
#include "base/number_set.h"
#include "base/text_pool.h"

static void index_map_matches_a_plain_array(void **state)
{
    (void)state;
    enum { KEYS = 300 };
    uint32_t expected[KEYS];
    for (size_t key = 0; key < KEYS; key++) {
        expected[key] = NO_INDEX;
    }
    index_map map = {0};
    uint64_t seed = 1;
    for (uint32_t step = 0; step < 50000; step++) {
        uint32_t key = random_below(&seed, KEYS);
        uint32_t action = random_below(&seed, 3);
        if (action == 0) {
            index_map_remove(&map, key / 7, key % 7);
            expected[key] = NO_INDEX;
        } else if (action == 1) {
            index_map_put(&map, key / 7, key % 7, step);
            expected[key] = step;
        } else {
            expected[key] = expected[key] == NO_INDEX ? step : expected[key];
            assert_int_equal(index_map_intern(&map, key / 7, key % 7, step), expected[key]);
        }
        key = random_below(&seed, KEYS);
        assert_int_equal(index_map_get(&map, key / 7, key % 7), expected[key]);
    }
    index_map_free(&map);
}

static void equal_texts_are_one_pointer(void **state)
{
    (void)state;
    text_pool pool = {0};
    const char *first = text_pool_add(&pool, "loop");
    assert_ptr_not_equal(text_pool_add(&pool, "loops"), first);
    assert_ptr_equal(text_pool_take(&pool, text_format("lo%s", "op")), first);
    assert_null(text_pool_add(&pool, NULL));
    text_pool_free(&pool);
}

static void reads_known_numbers_and_stops_at_the_end(void **state)
{
    (void)state;
    const uint8_t bytes[] = {0xe5, 0x8e, 0x26, 0xc0, 0xbb, 0x78, 0xfe, 0xff, 'a', 0, 0x80};
    byte_reader reader = bytes_reader(bytes, sizeof bytes);
    assert_int_equal(bytes_read_uleb(&reader), 624485);
    assert_int_equal(bytes_read_sleb(&reader), -123456);
    assert_int_equal(bytes_read_fixed_signed(&reader, 2), -2);
    assert_string_equal(bytes_read_text(&reader), "a");
    assert_false(reader.failed);
    assert_int_equal(bytes_read_uleb(&reader), 0);
    assert_true(reader.failed);
    assert_null(bytes_read_span(&reader, 0));
}

static void number_lists_are_put_in_order(void **state)
{
    (void)state;
    number_set set = {0};
    assert_true(number_set_parse(&set, "70, 0-2,63-64,3\n"));
    char *list = number_set_format(&set);
    assert_string_equal(list, "0-3,63-64,70");
    assert_int_equal(number_set_size(&set), 7);
    const char *const wrong[] = {"", "1,", "-1", "2-1", "1-", "a", "1 2", "0-99999999999999999999"};
    for (size_t i = 0; i < sizeof wrong / sizeof wrong[0]; i++) {
        assert_false(number_set_parse(&set, wrong[i]));
    }
    free(list);
    ARRAY_FREE(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(index_map_matches_a_plain_array),
        cmocka_unit_test(equal_texts_are_one_pointer),
        cmocka_unit_test(reads_known_numbers_and_stops_at_the_end),
        cmocka_unit_test(number_lists_are_put_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
