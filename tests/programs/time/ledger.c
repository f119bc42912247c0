/* Usage: ledger CASE [NUMBER]; main() lists the cases. Each spends its time in a known way. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "spin.h"

static volatile double sink;

__attribute__((noinline)) void arithmetic(double seconds)
{
    SPIN("arithmetic", seconds);
}

__attribute__((noinline)) void system_calls(double seconds)
{
    static char buffer[1 << 18];
    REPEAT_FOR("system_calls", seconds, sink = (double)getrandom(buffer, sizeof buffer, 0));
}

static void *brief_thread(void *argument)
{
    for (double start = thread_seconds(); thread_seconds() - start < 0.0002;) {
        BURN(10000);
    }
    return argument;
}

static void *long_thread(void *argument)
{
    arithmetic(0.5);
    return argument;
}

/* The first of each pair gets no argument, and the light part. */
static void *uneven_thread(void *argument)
{
    arithmetic(argument ? 0.1 : 0.02);
    return argument;
}

static void run_threads(void *(*work)(void *), int batches, int together)
{
    for (int batch = 0; batch < batches; batch++) {
        pthread_t threads[64];
        for (int i = 0; i < together; i++) {
            pthread_create(&threads[i], NULL, work, i ? threads : NULL);
        }
        for (int i = 0; i < together; i++) {
            pthread_join(threads[i], NULL);
        }
    }
}

static inline __attribute__((always_inline)) void spin_until(double moment)
{
    while (thread_seconds() < moment) {
        BURN(20000);
    }
}

__attribute__((noinline)) void short_beat(double moment)
{
    spin_until(moment);
    sink = 1;
}

__attribute__((noinline)) void long_beat(double moment)
{
    spin_until(moment);
    sink = 2;
}

/* 30% and 70% of each period, by the very clock that the samples follow. */
static void keep_rhythm(double period)
{
    for (int beat = 0; beat * period < 2; beat++) {
        short_beat((beat + 0.3) * period);
        long_beat((beat + 1) * period);
    }
}

static void visit_cpus(void)
{
    for (long cpu = 0, visits = 0; visits < 4; cpu = (cpu + 1) % CPU_SETSIZE) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        if (sched_setaffinity(0, sizeof one, &one) == 0) {
            arithmetic(0.15);
            visits++;
        }
    }
}

__attribute__((noinline)) void touch_pages(size_t pages)
{
    size_t step = (size_t)getpagesize();
    char *memory = mmap(NULL, pages * step, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * step, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < pages; page++) { /* loop touch */
        ((volatile char *)memory)[page * step] = 1;
    }
}

static double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#define PHASE(name)                                                                                \
    __attribute__((noinline)) void name(double until)                                              \
    {                                                                                              \
        while (wall_seconds() < until) {                                                           \
            BURN(100000);                                                                          \
        }                                                                                          \
        puts(#name);                                                                               \
    }

PHASE(set_up)
PHASE(solve)
PHASE(write_out)

int main(int count, char **words)
{
    const char *name = words[1];
    double number = count > 2 ? strtod(words[2], NULL) : 0;
    double start = wall_seconds();
    if (strcmp(name, "half") == 0) {
        arithmetic(0.5);
        system_calls(0.5);
    } else if (strcmp(name, "calls") == 0) {
        system_calls(0.5);
    } else if (strcmp(name, "nap") == 0) {
        arithmetic(0.3);
        usleep(400000);
        arithmetic(0.1);
    } else if (strcmp(name, "spin") == 0) {
        puts("ready");
        fflush(stdout);
        arithmetic(number);
    } else if (strcmp(name, "brief") == 0) {
        run_threads(brief_thread, 2500, 2);
    } else if (strcmp(name, "team") == 0) {
        run_threads(long_thread, 1, (int)number);
    } else if (strcmp(name, "join") == 0) {
        arithmetic(0.02);
        run_threads(long_thread, 1, 2);
    } else if (strcmp(name, "steps") == 0) {
        run_threads(uneven_thread, 6, 2);
    } else if (strcmp(name, "relay") == 0) {
        run_threads(long_thread, 3, 1);
    } else if (strcmp(name, "rhythm") == 0) {
        keep_rhythm(number);
    } else if (strcmp(name, "visit") == 0) {
        visit_cpus();
    } else if (strcmp(name, "touch") == 0) {
        touch_pages((size_t)number);
        arithmetic(0.2);
    } else if (strcmp(name, "phases") == 0) {
        set_up(start + 0.6);
        solve(start + 1.4);
        write_out(start + 2);
    }
    return 0;
}
