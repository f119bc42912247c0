/* Uneven OpenMP work for ever, so that threads are found working, waiting and in the runtime. */
#include <math.h>
#include <signal.h>

static volatile double sink;

__attribute__((noinline)) static double work(int count)
{
    double total = 0;
    for (int i = 0; i < count; i++) {
        total += sin(i + sink);
    }
    return total;
}

int main(void)
{
    raise(SIGUSR2);
    for (;;) {
        double total = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : total) num_threads(2)
        for (int i = 0; i < 20; i++) {
            total += work(i * i * 10);
        }
        sink = total;
    }
}
