/* Warnings about where threads ran. */
#ifndef LOOPSCOPE_REPORT_PLACEMENT_H
#define LOOPSCOPE_REPORT_PLACEMENT_H

#include "profile/group.h"

/* More threads wanted to run at once than they had CPUs, or other programs took the CPUs. */
void placement_check_crowding(profile *loaded, const group *whole, const number_set *ranks);

/* Threads that work side by side are free to take each other's CPUs. */
void placement_check_binding(profile *loaded, const number_set *ranks);

#endif
