/* A library whose static spinner follows a small exported function. */
#include "spin.h"

static void hidden(void);

void small(void)
{
    hidden();
}

__attribute__((noinline)) static void hidden(void)
{
    SPIN("hidden", 0.15);
}

int next_export(int value)
{
    return value + 1;
}
