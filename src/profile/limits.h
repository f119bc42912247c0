/* What an experiment may hold. docs/untrusted.md lists the limits. Each function returns false, and
 * names in `err` the one that is passed. */
#ifndef LOOPSCOPE_PROFILE_LIMITS_H
#define LOOPSCOPE_PROFILE_LIMITS_H

#include "profile/profile.h"

/* Before a record is merged. `frames` is the number of those of its stream so far. */
bool limits_admit_record(const profile *loaded, const record *next, size_t frames, error *err);

/* `depths` is the sum of the depths of every thread's sampled stacks, which is the cost of totals
 * and of exports. */
bool limits_admit_stacks(const profile *loaded, uint64_t depths, error *err);

/* Once the sites are resolved: the call tree has a node for each loop and inlined call of each
 * frame. */
bool limits_admit_tree(const profile *loaded, error *err);

#endif
