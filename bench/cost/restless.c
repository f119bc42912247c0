/* Usage: restless [EVENTS]
 * Prints the microseconds that it takes to create and join a thread, to switch between two, and to
 * open and close EVENTS inherited events with small rings. Those stay idle, like the ones that a
 * recorder has for the other CPUs of a large node. */
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 3000, ROUND_TRIPS = 30000, EVENT_LIMIT = 512, RING_BYTES = 36 << 10 };

typedef struct {
    int fd;
    void *ring;
} idle_event;

static int there[2];
static int back[2];

static double now_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec * 1e-3;
}

static void *do_nothing(void *nothing)
{
    return nothing;
}

static void *echo(void *nothing)
{
    char byte = 0;
    for (int i = 0; i < ROUND_TRIPS && read(there[0], &byte, 1) == 1; i++) {
        if (write(back[1], &byte, 1) != 1) {
            break;
        }
    }
    return nothing;
}

static idle_event open_idle_event(void)
{
    struct perf_event_attr wish = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof wish,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .sample_period = 4000000,
                                   .inherit = 1,
                                   .exclude_kernel = 1};
    long other_cpu = sysconf(_SC_NPROCESSORS_ONLN) - 1;
    idle_event event = {.fd = (int)syscall(SYS_perf_event_open, &wish, 0, other_cpu, -1, 0)};
    event.ring = mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, event.fd, 0);
    if (event.ring == MAP_FAILED) {
        perror("cannot open an event with its ring");
        exit(1);
    }
    return event;
}

int main(int count, char **words)
{
    static idle_event events[EVENT_LIMIT];
    long wanted = count > 1 ? strtol(words[1], NULL, 10) % EVENT_LIMIT : 0;
    double start = now_us();
    for (long i = 0; i < wanted; i++) {
        events[i] = open_idle_event();
    }
    double opening_us = now_us() - start;
    pthread_t thread;
    start = now_us();
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&thread, NULL, do_nothing, NULL);
        pthread_join(thread, NULL);
    }
    double creation_us = (now_us() - start) / THREADS;
    if (pipe(there) != 0 || pipe(back) != 0) {
        return 1;
    }
    pthread_create(&thread, NULL, echo, NULL);
    start = now_us();
    char byte = 0;
    for (int i = 0; i < ROUND_TRIPS; i++) {
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1) {
            return 1;
        }
    }
    double switch_us = (now_us() - start) / (2 * ROUND_TRIPS);
    pthread_join(thread, NULL);
    start = now_us();
    for (long i = 0; i < wanted; i++) {
        munmap(events[i].ring, RING_BYTES);
        close(events[i].fd);
    }
    printf("%f %f %f\n", creation_us, switch_us, opening_us + now_us() - start);
    return 0;
}
