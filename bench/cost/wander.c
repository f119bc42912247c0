/* Usage: wander SECONDS PATHS LIFE_MS
 * Two threads at a time spin at the ends of random call paths, 16 deep and of PATHS kinds. Each
 * gives way to a new thread after LIFE_MS. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

enum { DEPTH = 16, STEPS = 20000 };

static double life_s;
static uint64_t paths;
static volatile int returns;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void (*const WAYS[4])(uint64_t path, int depth);

#define WAY(name, extra)                                                                           \
    __attribute__((noinline)) static void name(uint64_t path, int depth)                           \
    {                                                                                              \
        if (depth > 1) {                                                                           \
            WAYS[path % 4](path / 4, depth - 1);                                                   \
        }                                                                                          \
        for (volatile int i = 0; i < (depth > 1 ? 1 : STEPS + (extra)); i = i + 1) {               \
        }                                                                                          \
        returns = (extra);                                                                         \
    }

WAY(north, 1)
WAY(east, 2)
WAY(south, 3)
WAY(west, 4)

static void (*const WAYS[4])(uint64_t path, int depth) = {north, east, south, west};

static void *live(void *seed)
{
    uint64_t *state = seed;
    for (double end = now() + life_s; now() < end;) {
        *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
        north((*state >> 24) % paths * 0x9e3779b97f4a7c15ULL >> 32, DEPTH);
    }
    return NULL;
}

int main(int count, char **words)
{
    if (count != 4) {
        return 2;
    }
    double end = now() + strtod(words[1], NULL);
    paths = strtoull(words[2], NULL, 10);
    life_s = strtod(words[3], NULL) / 1000;
    uint64_t seeds[2] = {1, 2};
    while (now() < end) {
        pthread_t threads[2];
        for (int i = 0; i < 2; i++) {
            pthread_create(&threads[i], NULL, live, &seeds[i]);
        }
        for (int i = 0; i < 2; i++) {
            pthread_join(threads[i], NULL);
        }
    }
    return 0;
}
