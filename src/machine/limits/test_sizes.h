/* How much data to walk, so that it comes from each tier. Private to limits. */
#ifndef LOOPSCOPE_MACHINE_LIMITS_TEST_SIZES_H
#define LOOPSCOPE_MACHINE_LIMITS_TEST_SIZES_H

#include "base/number_set.h"
#include "machine/limits/machine_limits.h"

/* Sets `bytes` and `tested_bytes` of every tier, for these CPUs. The second is 0 for a tier that
 * cannot be told from its neighbours, and for memory if too little of it is free. */
void test_sizes_choose(const number_set *cpus, tier_limit tiers[TIER_COUNT]);

#endif
