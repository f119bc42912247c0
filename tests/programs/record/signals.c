/* Usage: signals count | quiet
 * count: prints "ready", then the number of each signal it gets, until its input ends.
 * quiet: waits and spins with a profiling timer of its own, and prints what disturbed it. */
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "spin.h"

static volatile sig_atomic_t ticks;

static void print_number(int number)
{
    char text[] = {(char)('0' + number / 10), (char)('0' + number % 10), '\n'};
    if (write(STDOUT_FILENO, text, sizeof text) < 0) {
        _exit(1);
    }
}

static void tick(int number)
{
    (void)number;
    ticks = ticks + 1;
}

static int count_signals(void)
{
    int numbers[] = {SIGTERM, SIGINT, SIGUSR1, SIGHUP, SIGRTMIN};
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++) {
        sigaction(numbers[i],
                  &(struct sigaction){.sa_handler = print_number, .sa_flags = SA_RESTART}, NULL);
    }
    puts("ready");
    fflush(stdout);
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0;) {
    }
    return 0;
}

static int stay_quiet(void)
{
    int interruptions = 0;
    for (int i = 0; i < 300; i++) {
        BURN(200000);
        interruptions += poll(NULL, 0, 1) != 0;
    }
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = tick}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    SPIN("timed", 0.5);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    printf("interruptions %d\nticks %d\n", interruptions, (int)ticks);
    return 0;
}

int main(int count, char **words)
{
    return count > 1 && strcmp(words[1], "count") == 0 ? count_signals() : stay_quiet();
}
