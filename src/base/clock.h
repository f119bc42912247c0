/* Times are whole nanoseconds until a report turns them into seconds. */
#ifndef LOOPSCOPE_BASE_CLOCK_H
#define LOOPSCOPE_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

static inline uint64_t clock_ns_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_now_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return clock_ns_of(now);
}

static inline double clock_seconds(uint64_t ns)
{
    return (double)ns / (double)NS_PER_S;
}

#endif
