/* Usage: progress SECONDS STATUS [FILE]
 * Spins for that much CPU time and on until FILE exists, then exits with the status. It prints
 * `ready`, `at CPU_SECONDS MONOTONIC_SECONDS` every 20 ms of its work, and `signal NUMBER` for
 * SIGUSR1 and, if STUBBORN is set, for SIGTERM. While it waits for the file it mostly sleeps. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

static volatile sig_atomic_t arrived[NSIG];

static void count_signal(int number)
{
    arrived[number] = arrived[number] + 1;
}

static void tell_progress(void)
{
    static int told[NSIG];
    for (int number = 1; number < NSIG; number++) {
        for (; told[number] < arrived[number]; told[number]++) {
            printf("signal %d\n", number);
        }
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("at %.4f %.4f\n", thread_seconds(), (double)now.tv_sec + (double)now.tv_nsec * 1e-9);
}

__attribute__((noinline)) void advance(double seconds)
{
    for (double end = thread_seconds() + seconds; thread_seconds() < end;) {
        BURN(200000);
    }
}

int main(int count, char **words)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGUSR1, count_signal);
    if (getenv("STUBBORN")) {
        signal(SIGTERM, count_signal);
    }
    puts("ready");
    while (thread_seconds() < strtod(words[1], NULL)) {
        advance(0.02);
        tell_progress();
    }
    while (count > 3 && access(words[3], F_OK) != 0) {
        advance(0.002);
        tell_progress();
        usleep(50000);
    }
    tell_progress();
    puts("done");
    return (int)strtol(words[2], NULL, 10);
}
