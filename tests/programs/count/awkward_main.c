/* Runs awkward.s while a timer's handler runs one of its loops too. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

long live_flags(long count);
long relative(long count);
long cramped(long count);
long with_data(long count);
long lender(long count);

enum { COUNT = 4000000, HANDLED = 20, HANDLER_COUNT = 100 };

static volatile sig_atomic_t handled;

static void on_alarm(int number)
{
    (void)number;
    if (handled < HANDLED) {
        handled++;
        live_flags(HANDLER_COUNT); /* NOLINT(bugprone-signal-handler): it only computes */
    }
}

int main(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    printf("sum %ld\n", live_flags(COUNT));
    while (handled < HANDLED) {
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("sum %ld %ld %ld %ld\n", relative(COUNT), cramped(COUNT), with_data(COUNT),
           lender(COUNT));
    printf("count live_flags single %d %d\ncount relative single %d 1\n",
           COUNT + HANDLED * HANDLER_COUNT, 1 + HANDLED, COUNT);
    return 0;
}
