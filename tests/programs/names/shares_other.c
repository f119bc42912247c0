/* The second unit of shares.c. Its time is spent in an inlined function. */
#include "spin.h"

static inline __attribute__((always_inline)) void inlined(void)
{
    SPIN("f", 0.18); /* spins in f */
}

__attribute__((noinline)) void f(void) /* declares f */
{
    inlined(); /* calls inlined */
}
