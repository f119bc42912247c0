/* Prints, as JSON, the least seconds that each kernel took for all its iterations and for half of
 * them, and that a clock cycle took just before. */

#include <stdio.h>
#include <time.h>

#include "kernels.h"

enum { ROUNDS = 80, CALLS = 8, ADDS = 100, ADD_BLOCKS = 200, SPARE = 16 };

/* In all 28 KB. */
typedef struct {
    double out[2 * MOST_ELEMENTS + SPARE];
    double a[MOST_ELEMENTS + SPARE];
    double b[MOST_ELEMENTS + SPARE];
    int index[MOST_ELEMENTS];
} arrays;

typedef struct {
    const char *name;
    kernel *run;
    /* The least seconds seen. */
    double cycle;
    double half;
    double whole;
} timing;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* A dependent add of a register takes one cycle on every CPU, whatever its clock is doing. */
static double time_cycle(void)
{
    long value = 1;
    double start = now();
    for (int i = 0; i < ADD_BLOCKS; i++) {
#ifdef __x86_64__
        __asm__ volatile(".rept %c1\n add %0, %0\n .endr" : "+r"(value) : "i"(ADDS));
#else
        __asm__ volatile(".rept %c1\n add %0, %0, %0\n .endr" : "+r"(value) : "i"(ADDS));
#endif
    }
    return (now() - start) / (ADDS * ADD_BLOCKS);
}

/* The fence keeps one call's chain from overlapping the next one's. */
static double time_calls(kernel *run, long n, arrays *data)
{
    double start = now();
    for (int i = 0; i < CALLS; i++) {
        run(n, data->out, data->a, data->b, data->index);
#ifdef __x86_64__
        __asm__ volatile("lfence");
#else
        __asm__ volatile("isb");
#endif
    }
    return (now() - start) / CALLS;
}

static void keep_least(double *least, double seconds)
{
    *least = *least == 0 || seconds < *least ? seconds : *least;
}

int main(void)
{
    static _Alignas(4096) arrays data;
    for (int i = 0; i < MOST_ELEMENTS + SPARE; i++) {
        data.a[i] = 1 + i / 1021.0;
        data.b[i] = 2 - i / 1031.0;
        data.index[i % MOST_ELEMENTS] = (13 * i + 7) % MOST_ELEMENTS;
    }
#define ENTRY(name) {#name, name, 0, 0, 0},
    timing timings[] = {KERNELS(ENTRY)};
    const size_t count = sizeof timings / sizeof timings[0];
    /* The kernels take turns, so that each meets the quiet spells of a shared machine. */
    for (size_t i = 0; i < ROUNDS * count; i++) {
        timing *next = &timings[i % count];
        keep_least(&next->cycle, time_cycle());
        keep_least(&next->half, time_calls(next->run, MOST_ELEMENTS / 2, &data));
        keep_least(&next->whole, time_calls(next->run, MOST_ELEMENTS, &data));
    }
    for (size_t i = 0; i < count; i++) {
        const timing *done = &timings[i];
        printf("%s\"%s\": {\"cycle\": %g, \"half\": %g, \"whole\": %g, \"iterations\": %d}",
               i ? ", " : "{", done->name, done->cycle, done->half, done->whole, MOST_ELEMENTS);
    }
    puts("}");
    return 0;
}
