#include "unit/check.h"

#include <math.h>

#include "base/clock.h"
#include "collect/address_space.h"
#include "collect/period.h"

static void mappings_match_a_table_of_pages(void **state)
{
    (void)state;
    enum { PAGES = 64 };
    struct {
        uint32_t module; /* 0 for none */
        file_offset offset;
    } pages[PAGES] = {{0, 0}};
    address_space space = {0};
    uint64_t seed = 3;
    for (uint32_t module = 1; module < 2000; module++) {
        uint32_t start = random_below(&seed, PAGES);
        uint32_t end = start + random_below(&seed, module % 50 ? 5 : PAGES);
        mapping added = {start, end < PAGES ? end : PAGES, random_below(&seed, 1000), module};
        address_space_map(&space, added);
        for (process_address page = added.start; page < added.end; page++) {
            pages[page].module = module;
            pages[page].offset = added.offset + page - start;
        }
        for (process_address page = 0; page < PAGES; page++) {
            const mapping *found = address_space_find(&space, page);
            assert_int_equal(found ? found->module : 0, pages[page].module);
            assert_int_equal(found ? found->offset + page - found->start : 0, pages[page].offset);
        }
    }
    ARRAY_FREE(&space);
}

static void no_period_keeps_step_with_a_round_rhythm(void **state)
{
    (void)state;
    enum { SAMPLES = 400 };
    const double rates_hz[] = {100, 250, 1000, 2000};
    const uint64_t rhythms_ns[] = {NS_PER_MS, 4 * NS_PER_MS, 10 * NS_PER_MS};
    for (uint64_t trial = 0; trial < 1200; trial++) {
        double rate_hz = rates_hz[trial % 4];
        uint64_t rhythm_ns = rhythms_ns[trial % 3];
        uint64_t period_ns = period_draw_ns(rate_hz, trial * 1000);
        assert_true(fabs(clock_seconds(period_ns) * rate_hz - 1) < 0.041);
        int hits = 0;
        for (uint64_t sample = 0; sample < SAMPLES; sample++) {
            hits += sample * period_ns % rhythm_ns < rhythm_ns * 3 / 10;
        }
        assert_in_range(hits, SAMPLES * 26 / 100, SAMPLES * 34 / 100);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mappings_match_a_table_of_pages),
        cmocka_unit_test(no_period_keeps_step_with_a_round_rhythm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
