#include "machine/limits/machine_limits.h"

#include <math.h>

const char *const TIER_NAMES[TIER_COUNT] = {"L1", "L2", "L3", "memory"};

bandwidth machine_limits_bandwidth(const machine_limits *limits, tier level, double threads)
{
    bandwidth own = limits->tiers[level].speed;
    /* More threads than were measured may reach more sockets, so their sum is not known. */
    double sharers = fmin(threads, limits->cpus);
    if (level == TIER_MEMORY && sharers > 1 && limits->all_cpus.read > 0 &&
        limits->all_cpus.triad > 0) {
        own.read = fmin(own.read, limits->all_cpus.read / sharers);
        own.triad = fmin(own.triad, limits->all_cpus.triad / sharers);
    }
    return own;
}

double machine_limits_gflops(const machine_limits *limits, uint32_t bits, bool is_single)
{
    double best = 0;
    for (size_t i = 0; i < limits->peak_count && limits->peaks[i].bits <= bits; i++) {
        const flop_peak *peak = &limits->peaks[i];
        best = fmax(best, is_single ? peak->single_gflops : peak->double_gflops);
    }
    return best;
}
