#include "base/random.h"

#include <sys/random.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"

uint64_t random_token(void)
{
    /* The clock and the pid stand in where the kernel has no entropy to give. */
    uint64_t sources[] = {0, clock_now_ns(CLOCK_REALTIME), (uint64_t)getpid()};
    if (getrandom(sources, sizeof sources[0], GRND_NONBLOCK) < 0) {
        sources[0] = clock_now_ns(CLOCK_MONOTONIC);
    }
    return XXH64(sources, sizeof sources, 0);
}

double random_fraction(uint64_t *state)
{
    ++*state;
    return (double)(XXH64(state, sizeof *state, 0) >> 11) * 0x1p-53;
}
