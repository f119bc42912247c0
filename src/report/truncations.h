/* The stacks that could not be completed, by cause. */
#ifndef LOOPSCOPE_REPORT_TRUNCATIONS_H
#define LOOPSCOPE_REPORT_TRUNCATIONS_H

#include "profile/group.h"

typedef struct {
    const char *name;
    const char *reason;
    const char *remedy;
    uint64_t samples;
} truncation_count;

typedef ARRAY(truncation_count) truncation_counts;

/* The causes that occur, the commonest first. */
truncation_counts truncations_count(const profile *loaded, const group *whole);

void truncations_warn(profile *loaded, const group *whole, const truncation_counts *causes);

#endif
