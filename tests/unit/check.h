/* cmocka with the headers that it needs before it, and seeded random numbers. */
#ifndef LOOPSCOPE_TESTS_CHECK_H
#define LOOPSCOPE_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A number below `bound`. `state` starts as the seed. */
static inline uint32_t random_below(uint64_t *state, uint32_t bound)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(*state >> 33) % bound;
}

#endif
