/* Usage: gaps THREADS WARM-UP SECONDS STACK-BYTES
 * Each thread only reads the clock, and sums the gaps in which it was kept from doing so. Prints
 * their share of the time after the warm-up, as a mean over the threads, and the CPU seconds of the
 * process. A thread's share is the median of its windows, which leaves out the host's long pauses.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { THREAD_LIMIT = 1024, WINDOWS = 7 };

static const double SHORTEST_GAP_S = 1e-6;
static double warm_up_s, seconds;
static size_t stack_bytes;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static double share_of_gaps(double span_s)
{
    double lost = 0;
    double start = now();
    double last = start;
    while (last - start <= span_s) {
        double next = now();
        lost += next - last > SHORTEST_GAP_S ? next - last : 0;
        last = next;
    }
    return lost / (last - start);
}

static int compare_shares(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void *sum_gaps(void *share)
{
    volatile char frames[stack_bytes];
    frames[0] = 0;
    share_of_gaps(warm_up_s);
    double shares[WINDOWS];
    for (int i = 0; i < WINDOWS; i++) {
        shares[i] = share_of_gaps(seconds / WINDOWS);
    }
    qsort(shares, WINDOWS, sizeof *shares, compare_shares);
    *(double *)share = shares[WINDOWS / 2] + frames[0];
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
    for (long i = 1; i < wanted; i++) {
        pthread_create(&threads[i], NULL, sum_gaps, &shares[i]);
    }
    sum_gaps(&shares[0]);
    double sum = shares[0];
    for (long i = 1; i < wanted; i++) {
        pthread_join(threads[i], NULL);
        sum += shares[i];
    }
    printf("%f %f\n", sum / (double)wanted, (double)clock() / CLOCKS_PER_SEC);
    return 0;
}
