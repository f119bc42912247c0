/* Burns a known amount of CPU time, and reports it for comparison with the profile. */
#ifndef SPIN_H
#define SPIN_H

#include <stdio.h>
#include <time.h>

static inline double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Repeats `statement` for `seconds` of this thread's CPU time, then prints `time LABEL SECONDS`.
 * The clock is a system call, so the statement should take 100 microseconds or more. */
#define REPEAT_FOR(label, seconds, statement)                                                      \
    do {                                                                                           \
        double spin_start = thread_seconds();                                                      \
        double spin_used = 0;                                                                      \
        while (spin_used < (seconds)) {                                                            \
            statement;                                                                             \
            spin_used = thread_seconds() - spin_start;                                             \
        }                                                                                          \
        printf("time %s %.6f\n", label, spin_used);                                                \
        fflush(stdout);                                                                            \
    } while (0)

/* Takes 6 cycles a turn or more. Without the products, some cores need only one. */
#define BURN(turns)                                                                                \
    do {                                                                                           \
        unsigned long spin_power = 3;                                                              \
        for (volatile int spin = 0; spin < (turns); spin = spin + 1) {                             \
            spin_power *= spin_power;                                                              \
            spin_power *= spin_power;                                                              \
            __asm__ volatile("" : "+r"(spin_power));                                               \
        }                                                                                          \
    } while (0)

/* Spins in the instructions of the function that uses it. */
#define SPIN(label, seconds) REPEAT_FOR(label, seconds, BURN(200000))

#endif
