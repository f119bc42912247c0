/* Warnings about how far the figures of a run can be trusted. */
#ifndef LOOPSCOPE_REPORT_TRUST_H
#define LOOPSCOPE_REPORT_TRUST_H

#include "profile/group.h"

/* The error of a share of one half, which is the largest, in points. */
double trust_worst_error_pct(const group *whole);

bool trust_has_enough_samples(const group *whole);

/* How to get enough, as a new string. */
char *trust_remedy(const group *whole);

void trust_add_warnings(profile *loaded, const group *whole);

#endif
