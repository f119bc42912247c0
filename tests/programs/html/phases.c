/* Works, sleeps and works in libm, for the same wall time each. Only the timeline can tell. */
#include <math.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(void)
{
    double start = now();
    while (now() < start + 1) {
        for (volatile int i = 0; i < 200000; i = i + 1) {
        }
    }
    sleep(1);
    volatile double value = 1e22;
    while (now() < start + 3) {
        for (int i = 0; i < 2000; i++) {
            value = value + sin(value);
        }
    }
    return 0;
}
