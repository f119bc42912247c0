/* Usage: maze SECONDS TURN_SECONDS
 * Takes paths through three levels of two functions each, in turns of random lengths. All
 * have large frames of one size, and the name of the leaf spells the path that led to it. */
#include <stdlib.h>

#include "apart.h"
#include "spin.h"

#define LEAF(path)                                                                                 \
    APART void leaf_##path(long steps)                                                             \
    {                                                                                              \
        for (volatile long step = 0; step < steps; step = step + 1) {                              \
        }                                                                                          \
    }

LEAF(ace)
LEAF(acf)
LEAF(ade)
LEAF(adf)
LEAF(bce)
LEAF(bcf)
LEAF(bde)
LEAF(bdf)

static void (*const LEAVES[])(long) = {leaf_ace, leaf_acf, leaf_ade, leaf_adf,
                                       leaf_bce, leaf_bcf, leaf_bde, leaf_bdf};

#define LEVEL(name, statement)                                                                     \
    APART void name(int path, long steps)                                                          \
    {                                                                                              \
        char array[40 << 10];                                                                      \
        KEEP(array);                                                                               \
        statement;                                                                                 \
        KEEP(array);                                                                               \
    }

LEVEL(e, LEAVES[path](steps))
LEVEL(f, LEAVES[path](steps))
LEVEL(c, path & 1 ? f(path, steps) : e(path, steps))
LEVEL(d, path & 1 ? f(path, steps) : e(path, steps))
LEVEL(a, path & 2 ? d(path, steps) : c(path, steps))
LEVEL(b, path & 2 ? d(path, steps) : c(path, steps))

/* The inner level changes at every call. */
APART void wander(int outer_levels)
{
    for (int call = 0; call < 10; call++) {
        int path = outer_levels | (rand() & 1);
        long steps = 1L << (10 + rand() % 9);
        path & 4 ? b(path, steps) : a(path, steps);
    }
    KEEP(0);
}

int main(int count, char **words)
{
    if (count < 3) {
        return 2;
    }
    double turn = strtod(words[2], NULL);
    for (int number = 0; thread_seconds() < strtod(words[1], NULL); number++) {
        double seconds = turn * (1 + rand() % 100 / 100.0);
        REPEAT_FOR("maze", seconds, wander(number % 4 * 2));
    }
    return 0;
}
