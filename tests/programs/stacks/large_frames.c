/* Stacks that are larger than the kernel's copy, with known callers. Each caller has a leaf of its
 * own, so a profile shows by itself whether a sample was given the right one. */
#include <alloca.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "apart.h"
#include "spin.h"

#define LEAF(name)                                                                                 \
    APART void name(long steps)                                                                    \
    {                                                                                              \
        for (volatile long step = 0; step < steps; step = step + 1) {                              \
        }                                                                                          \
    }

enum { LARGE = 128 << 10, SHORT = 1000, LONG = 200000 };

typedef void leaf(long steps);

LEAF(leaf_of_first)
LEAF(leaf_of_second)

APART void large(leaf *work, long steps)
{
    char array[LARGE];
    KEEP(array);
    work(steps);
    KEEP(array);
}

APART void automatic(leaf *work, long steps)
{
    char *array = alloca(LARGE + (size_t)(steps % 2));
    KEEP(array);
    work(steps);
    KEEP(array);
}

#ifndef CALLEE
#define CALLEE large
#endif
#ifdef THROUGH_POINTER
static void (*volatile const callee)(leaf *, long) = CALLEE;
#else
#define callee CALLEE
#endif

/* These have frames of one size, so the depth of the stack does not tell them apart. */
APART void first(long steps)
{
    callee(leaf_of_first, steps);
    KEEP(0);
}

APART void second(long steps)
{
    callee(leaf_of_second, steps);
    KEEP(0);
}

APART void take_turns(int first_of_twenty)
{
    for (int round = 0; round < 10; round++) {
        for (int turn = 0; turn < 20; turn++) {
            (turn * first_of_twenty % 20 < first_of_twenty ? first : second)(SHORT);
        }
    }
}

APART void phases(double seconds)
{
    for (int phase = 0; phase < 2; phase++) {
        REPEAT_FOR("first", seconds / 4, first(LONG));
        REPEAT_FOR("second", seconds / 4, second(LONG));
    }
}

APART void two_sites(void)
{
    for (int round = 0; round < 100; round++) {
        large(leaf_of_first, SHORT);  /* the first site */
        large(leaf_of_second, SHORT); /* the second site */
    }
    KEEP(0);
}

APART void other_large(leaf *work, long steps)
{
    char array[LARGE];
    KEEP(array);
    work(steps + 1);
    KEEP(array);
}

/* Each leaves its return address where the other's has been, after a call that names no one. */
APART void stale_first(long steps)
{
    void (*volatile pointer)(leaf *, long) = large;
    pointer(leaf_of_first, steps);
    KEEP(0);
}

APART void stale_second(long steps)
{
    void (*volatile pointer)(leaf *, long) = other_large;
    pointer(leaf_of_second, steps);
    KEEP(0);
}

APART void region(void)
{
    large(leaf_of_first, 2L * LONG);
    KEEP(0);
}

APART void barrier(void)
{
    char array[256] = {0};
    KEEP(array);
    leaf_of_second(LONG);
    KEEP(array);
}

/* As in an OpenMP runtime, two functions call through pointers from one depth. */
APART void run_region(void)
{
    void (*volatile pointer)(void) = region;
    pointer();
    KEEP(0);
}

APART void run_barrier(void)
{
    void (*volatile pointer)(void) = barrier;
    pointer();
    KEEP(0);
}

APART void recurse(int depth, double seconds)
{
    char array[1024];
    KEEP(array);
    if (depth > 1) {
        recurse(depth - 1, seconds);
    } else {
        REPEAT_FOR("first", seconds, leaf_of_first(LONG));
    }
    KEEP(array);
}

/* Each call of `large` is at a new depth, so the recorder cannot remember them all. */
APART void at_any_depth(void)
{
    char *array = alloca((size_t)(rand() % 200000) * 16 + 1);
    KEEP(array);
    (rand() % 2 ? first : second)(LONG / 10);
    KEEP(array);
}

APART void restless(void)
{
    for (int round = 0; round < 100; round++) {
        at_any_depth();
    }
    KEEP(0);
}

APART void *in_thread(void *seconds)
{
    REPEAT_FOR("first", *(double *)seconds, first(LONG));
    return NULL;
}

int main(int count, char **words)
{
    if (count < 3) {
        return 2;
    }
    const char *scene = words[1];
    double seconds = strtod(words[2], NULL);
    if (strcmp(scene, "unreadable") == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        REPEAT_FOR("first", seconds, first(LONG));
    } else if (strcmp(scene, "steady") == 0) {
        REPEAT_FOR("first", seconds, first(SHORT); first(LONG));
    } else if (strcmp(scene, "threads") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, in_thread, &seconds);
        REPEAT_FOR("second", seconds, second(LONG));
        pthread_join(thread, NULL);
    } else if (strcmp(scene, "recursion") == 0) {
        recurse(300, seconds);
    } else if (strcmp(scene, "phases") == 0) {
        phases(seconds);
    } else if (strcmp(scene, "two-sites") == 0) {
        REPEAT_FOR("both", seconds, two_sites());
    } else if (strcmp(scene, "restless") == 0) {
        REPEAT_FOR("both", seconds, restless());
    } else if (strcmp(scene, "barrier") == 0) {
        REPEAT_FOR("both", seconds, run_region(); run_barrier());
    } else if (strcmp(scene, "stale") == 0) {
        REPEAT_FOR("both", seconds, stale_first(LONG / 20); stale_second(LONG));
    } else {
        int first_of_twenty = (int)strtol(scene, NULL, 10) / 5;
        REPEAT_FOR("both", seconds, take_turns(first_of_twenty));
    }
    return 0;
}
