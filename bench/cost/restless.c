/* Prints the microseconds that it takes to create and join a thread, and to switch between two. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 3000, ROUND_TRIPS = 30000 };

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

int main(void)
{
    pthread_t thread;
    double start = now_us();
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
    printf("%f %f\n", creation_us, (now_us() - start) / (2 * ROUND_TRIPS));
    return pthread_join(thread, NULL);
}
