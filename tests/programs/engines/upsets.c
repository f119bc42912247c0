/* Usage: upsets ignored | timer | storm | exec
 * ignored: waits while another thread works and the process gets ignored signals, and prints how
 *          many waits were cut.
 * timer:   works for half a second under a fast timer whose handler does nothing.
 * storm:   after a line of input, raises a few signals while newer threads do so all the time, and
 *          prints how many those raised meanwhile.
 * exec:    works in a later thread, which then execs. The new image prints the CPU time of both. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { WAITS = 600, BALLAST = 100 << 20, STORM_LIMIT = 20000 };

static double cpu_s(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

__attribute__((noinline)) static void work(double until_s)
{
    while (cpu_s() < until_s) {
        for (volatile int i = 0; i < 1000000; i++) {
        }
    }
}

static void *keep_working(void *argument)
{
    work(1e9);
    return argument;
}

static void wait_among_ignored_signals(void)
{
    timer_t timer;
    timer_create(CLOCK_MONOTONIC,
                 &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGWINCH}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, 2500000}, {0, 2500000}}, NULL);
    int epoll = epoll_create1(0);
    /* The tracer must see one signal first, so the other thread starts with them blocked. */
    pthread_t worker;
    sigset_t all;
    sigset_t former;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &former);
    pthread_create(&worker, NULL, keep_working, NULL);
    pthread_sigmask(SIG_SETMASK, &former, NULL);
    int cut = epoll_wait(epoll, &(struct epoll_event){0}, 1, 50) != 0;
    pthread_create(&worker, NULL, keep_working, NULL);
    for (int i = 0; i < WAITS; i++) {
        cut += epoll_wait(epoll, &(struct epoll_event){0}, 1, 2) != 0;
    }
    printf("%d cut\n", cut);
}

static void on_tick(int number)
{
    (void)number;
}

static atomic_int raised;

static void *keep_raising(void *argument)
{
    while (raised++ < STORM_LIMIT) {
        raise(SIGUSR1);
    }
    return argument;
}

static void raise_in_a_storm(void)
{
    signal(SIGUSR1, on_tick);
    puts("ready");
    fflush(stdout);
    getchar();
    for (int i = 0; i < 4; i++) {
        pthread_create(&(pthread_t){0}, NULL, keep_raising, NULL);
    }
    for (int i = 0; i < 10; i++) {
        raise(SIGUSR1);
    }
    printf("%d\n", raised);
}

static void *work_and_exec(void *program)
{
    work(0.3);
    /* To give this back makes the exec last for several periods. */
    if (mmap(NULL, BALLAST, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) !=
        MAP_FAILED) {
        execl(program, program, "tell", NULL);
    }
    _exit(1);
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "";
    if (strcmp(mode, "ignored") == 0) {
        wait_among_ignored_signals();
    } else if (strcmp(mode, "timer") == 0) {
        signal(SIGALRM, on_tick);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
        work(0.5);
    } else if (strcmp(mode, "storm") == 0) {
        raise_in_a_storm();
    } else if (strcmp(mode, "exec") == 0) {
        pthread_t later;
        pthread_create(&later, NULL, work_and_exec, words[0]);
        pthread_join(later, NULL);
    } else {
        printf("%f\n", cpu_s());
    }
    return 0;
}
