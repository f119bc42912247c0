#ifndef LOOPSCOPE_COLLECT_PERIOD_H
#define LOOPSCOPE_COLLECT_PERIOD_H

#include <stdint.h>

/* A sampling period within 4% of the rate's that keeps in step with no round rhythm. A round one
 * would hit the same phase of a program with a 1 ms cycle every time. */
uint64_t period_draw_ns(double rate_hz, uint64_t seed);

#endif
