/* Spends its time in the PLT, in an ifunc's implementation and in the vDSO. */
#include <stdlib.h>

#include "spin.h"

static void implementation(void)
{
    SPIN("ifunc", 0.08);
}

static void (*resolve(void))(void)
{
    return implementation;
}

void dispatched(void) __attribute__((ifunc("resolve")));

int next_export(int value);

static void call_library(void)
{
    for (int i = 0; i < 200000;) {
        i = next_export(i);
    }
}

static void read_clock(void)
{
    struct timespec now;
    for (int i = 0; i < 20000; i++) {
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    }
}

int main(void)
{
    dispatched();
    REPEAT_FOR("library", 0.2, call_library());
    REPEAT_FOR("clock", 0.1, read_clock());
    return 0;
}
