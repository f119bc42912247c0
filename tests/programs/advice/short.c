/* Runs a vector loop of the length given, for a fixed CPU time. */
#include <stdlib.h>
#include <time.h>

enum { MOST = 2048 };

static double a[MOST], b[MOST];

__attribute__((noinline)) void scale(double *restrict to, const double *restrict from, int n)
{
#pragma clang loop vectorize_width(2) interleave_count(8)
    for (int i = 0; i < n; i++) {
        to[i] = from[i] / (to[i] + 1); /* the work */
    }
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? (int)strtol(argv[1], NULL, 10) : MOST;
    while (clock() < CLOCKS_PER_SEC / 4) {
        for (int i = 0; i < 1000; i++) {
            scale(a, b, n);
        }
    }
    return a[0] != 0;
}
