#include "collect/stacks/read_pace.h"

#include "base/clock.h"

enum {
    /* So a stack that never changes is still read 300 times in its first second. */
    QUIET_DIVISOR = 128,
    /* 0.6% of the program's time at the default rate. */
    CREDIT_PER_SAMPLE_NS = 24000,
    /* Savings, for the first moments and for each new phase. */
    CREDIT_LIMIT_NS = 24000000,
    /* A dearer round did work that is done once, such as opening a module. */
    ROUND_COST_LIMIT_NS = 500000,
};

static const uint64_t QUIET_PAUSE_NS = 16 * NS_PER_MS;
/* The recorder wakes this often anyway. */
static const uint64_t LONGEST_PAUSE_NS = 64 * NS_PER_MS;

read_pace read_pace_start(uint64_t period_ns)
{
    uint64_t shortest_ns = period_ns < 2 * NS_PER_MS ? NS_PER_MS : 2 * NS_PER_MS;
    return (read_pace){shortest_ns, shortest_ns, .credit_ns = CREDIT_LIMIT_NS};
}

void read_pace_add_sample(read_pace *pace)
{
    pace->credit_ns += pace->credit_ns < CREDIT_LIMIT_NS ? CREDIT_PER_SAMPLE_NS : 0;
}

void read_pace_end_round(read_pace *pace, uint64_t time_ns, uint64_t cost_ns, bool had_news)
{
    pace->news_ns = had_news ? time_ns : pace->news_ns;
    pace->credit_ns -= cost_ns < ROUND_COST_LIMIT_NS ? (int64_t)cost_ns : ROUND_COST_LIMIT_NS;
    pace->credit_ns = pace->credit_ns < 0 ? 0 : pace->credit_ns;
    uint64_t pause_ns = (time_ns - pace->news_ns) / QUIET_DIVISOR;
    pause_ns = pause_ns < QUIET_PAUSE_NS ? pause_ns : QUIET_PAUSE_NS;
    /* Over the last quarter of the credit, the pause grows to its longest. */
    int64_t shortfall_ns = CREDIT_LIMIT_NS / 4 - pace->credit_ns;
    uint64_t frugal_ns =
        shortfall_ns > 0 ? LONGEST_PAUSE_NS * (uint64_t)shortfall_ns / (CREDIT_LIMIT_NS / 4) : 0;
    pause_ns = pause_ns > frugal_ns ? pause_ns : frugal_ns;
    pace->pause_ns = pause_ns > pace->shortest_ns ? pause_ns : pace->shortest_ns;
}
