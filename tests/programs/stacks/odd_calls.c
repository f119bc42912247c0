/* Usage: odd_calls SECONDS
 * Spins under callers that are easy to get wrong. With -DLARGE=BYTES they lie beyond the copy. */
#include <signal.h>
#include <stdlib.h>

#include "apart.h"
#include "spin.h"

#ifndef LARGE
#define LARGE 16
#endif

#define SPINNER(name)                                                                              \
    APART void name(void)                                                                          \
    {                                                                                              \
        char array[LARGE];                                                                         \
        KEEP(array);                                                                               \
        SPIN(#name, seconds);                                                                      \
        KEEP(array);                                                                               \
    }

static double seconds;

SPINNER(in_handler)
SPINNER(after_tail_call)
SPINNER(under_assembly)
SPINNER(before_exit)

void bare_assembly(void (*callee)(void));
void lying_assembly(long steps);

APART void handler(int number)
{
    (void)number;
    in_handler();
    KEEP(0);
}

APART void raises(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    raise(SIGUSR1);
    KEEP(0);
}

APART void jumps(void)
{
    after_tail_call();
}

APART void calls_assembly(void)
{
    bare_assembly(under_assembly);
    REPEAT_FOR("lying_assembly", seconds, lying_assembly(1000000));
}

APART _Noreturn void never_returns(void)
{
    before_exit();
    exit(0);
}

/* Its return address is the first byte after it, where the next function starts. */
APART void ends_in_call(void)
{
    never_returns();
}

APART void bystander(void)
{
    KEEP(0);
}

int main(int count, char **words)
{
    seconds = strtod(words[count - 1], NULL);
    raises();
    jumps();
    calls_assembly();
    bystander();
    ends_in_call();
}
