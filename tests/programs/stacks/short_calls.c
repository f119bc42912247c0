/* Usage: short_calls SECONDS
 * Spends its time in calls so short that samples fall on every instruction of their prologues and
 * epilogues, where the return address is in the link register, signed or not. Then in the vDSO. */
#include <pthread.h>
#include <stdlib.h>

#include "apart.h"
#include "spin.h"

static double seconds;

APART long leaf(long value)
{
    KEEP(&seconds);
    return value * 3 + 1;
}

APART long inner(long value)
{
    return leaf(value) + leaf(value + 1);
}

APART long outer(long value)
{
    for (int turn = 0; turn < 2000; turn++) {
        value = inner(value) & 0xffff;
    }
    return value;
}

APART void reads_clock(void)
{
    struct timespec now;
    for (int turn = 0; turn < 1000; turn++) {
        clock_gettime(CLOCK_MONOTONIC, &now);
    }
}

APART void *in_thread(void *unused)
{
    REPEAT_FOR("in_thread", seconds, outer(2));
    return unused;
}

int main(int count, char **words)
{
    seconds = strtod(words[count - 1], NULL);
    REPEAT_FOR("main", seconds, outer(1));
    REPEAT_FOR("reads_clock", seconds / 4, reads_clock());
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    return pthread_join(thread, NULL);
}
