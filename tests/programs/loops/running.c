/* Spends a known time in loops of awkward shapes. */
#include "spin.h"

#define main unused_main
#include "control.c" // NOLINT(bugprone-suspicious-include): one unit, to share its declarations
#undef main

enum { COUNT = 1000003 };

static int wide_codes[COUNT];
static unsigned char program[COUNT];
static long values[COUNT];
static double a[COUNT];
static double b[COUNT];

KEEP void triad(double *restrict to, const double *restrict from, long n)
{
    for (long i = 0; i < n; i++) { // triad loop
        to[i] = to[i] / 3 + from[i];
    }
}

int main(void)
{
    for (int i = 0; i < COUNT; i++) {
        wide_codes[i] = i * 7 % 300;
        program[i] = i == COUNT - 1 ? 5 : i % 2 * 3;
        values[i] = 3 + i % 3 * 2;
    }
    volatile long count = COUNT;
    REPEAT_FOR("wide_switch", 0.15, sink = wide_switch(wide_codes, count));
    REPEAT_FOR("computed_goto", 0.15, sink = computed_goto(program));
    REPEAT_FOR("failing_calls", 0.15, sink = failing_calls(values, count));
    REPEAT_FOR("duff", 0.15, duff(values, count));
    REPEAT_FOR("triad", 0.15, triad(a, b, count));
    return 0;
}
