/* A loop that runs through its function's cold part, and a function that gcc clones.
 * Compiled twice, with two names for ENTRY, it gives static namesakes. */
#include "spin.h"

#ifndef ENTRY
#define ENTRY main
#endif

static volatile long sink;

__attribute__((cold, noinline)) static void rarely(void)
{
    sink = 0;
}

__attribute__((noinline)) static void split(long count)
{
    for (long i = 0; i < count; i++) { /* the split loop */
        if (sink > 100) {
            rarely();
            for (int j = 0; j < 90; j++) { /* the cold loop */
                sink += 1;
            }
        }
        sink += 1;
    }
}

__attribute__((noinline)) static void cloned(int step, const long *count) /* declares cloned */
{
    for (long i = 0, end = *count; i < end; i += step) {
        sink = i;
    }
}

int ENTRY(int count, char **arguments)
{
    (void)arguments;
    long iterations = count * 200000L;
    REPEAT_FOR("split", 0.2, split(iterations));
    REPEAT_FOR("cloned", 0.05, cloned(1, &iterations));
    REPEAT_FOR("cloned", 0.05, cloned(3, &iterations));
    return 0;
}
