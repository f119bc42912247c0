/* One function reached by three ways: from a loop, through an inlined call, and by recursion. */
#include "spin.h"

static volatile int turns = 3;

__attribute__((noinline)) void leaf(const char *way, double seconds)
{
    SPIN(way, seconds);
}

static inline __attribute__((always_inline)) void inlined(void)
{
    for (int i = 0; i < turns; i++) { /* loop inner */
        leaf("inlined", 0.05);
    }
}

__attribute__((noinline)) void recurse(int depth)
{
    if (depth > 0) {
        recurse(depth - 1);
    } else {
        leaf("recurse", 0.2);
    }
    turns = turns + 0;
}

__attribute__((noinline)) void step(void)
{
    for (int i = 0; i < turns; i++) { /* loop outer */
        leaf("direct", 0.1);
        inlined(); /* call inlined */
    }
}

int main(void)
{
    step();
    recurse(5);
    return 0;
}
