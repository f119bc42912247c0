/* Usage: gaps THREADS WARM-UP SECONDS STACK-BYTES
 * Each thread only reads the clock, and sums the gaps in which it was kept from doing so. Prints
 * their share of the time after the warm-up, as a mean over the threads, and the CPU seconds of the
 * process. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { THREAD_LIMIT = 1024 };

static const double SHORTEST_GAP_S = 1e-6;
static double warm_up_s, seconds;
static size_t stack_bytes;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void *sum_gaps(void *share)
{
    volatile char frames[stack_bytes];
    frames[0] = 0;
    double lost = frames[0];
    double start = now() + warm_up_s;
    for (double last = now(); last - start < seconds;) {
        double next = now();
        lost += last > start && next - last > SHORTEST_GAP_S ? next - last : 0;
        last = next;
    }
    *(double *)share = lost / seconds;
    return NULL;
}

int main(int count, char **words)
{
    static pthread_t threads[THREAD_LIMIT];
    static double shares[THREAD_LIMIT];
    long wanted = count == 5 ? strtol(words[1], NULL, 10) : 0;
    if (wanted < 1 || wanted > THREAD_LIMIT) {
        return 2;
    }
    warm_up_s = strtod(words[2], NULL);
    seconds = strtod(words[3], NULL);
    stack_bytes = strtoul(words[4], NULL, 10) + 1;
    for (long i = 0; i < wanted; i++) {
        pthread_create(&threads[i], NULL, sum_gaps, &shares[i]);
    }
    double sum = 0;
    for (long i = 0; i < wanted; i++) {
        pthread_join(threads[i], NULL);
        sum += shares[i];
    }
    printf("%f %f\n", sum / (double)wanted, (double)clock() / CLOCKS_PER_SEC);
    return 0;
}
