#include "machine/limits/walk.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/memory.h"

enum { HUGE_PAGE = 2 << 20, SLICE = 3 << 20, THREAD_STACK = 256 << 10 };
/* Reads and triads take turns. */
enum { WINDOWS = 24 };

static const uint64_t WINDOW_NS = 25 * NS_PER_MS;

/* Some cores skip a store of zeros over zeros. Eight of these bytes are a small, normal double. */
enum { FILLING = 0x3f };

test_array test_array_new(size_t cached_bytes, size_t cold_bytes)
{
    size_t cold = (cached_bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    size_t size = cold + (cold_bytes < SLICE ? SLICE : cold_bytes);
    char *mapping =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
        return (test_array){0};
    }
    char *start = mapping + (HUGE_PAGE - (uintptr_t)mapping % HUGE_PAGE);
    /* A roof is what the best program gets. */
    madvise(start, size, MADV_HUGEPAGE);
    memset(start, FILLING, size);
    return (test_array){start, size, cold, cold, mapping};
}

void test_array_free(test_array *array)
{
    if (array->mapping) {
        munmap(array->mapping, array->size + HUGE_PAGE);
    }
    *array = (test_array){0};
}

static double walk(const kernel_set *kernels, bool is_triad, char *start, size_t bytes,
                   uint64_t passes)
{
    size_t streams = is_triad ? TRIAD_STREAMS : READ_STREAMS;
    size_t length = bytes / streams / STREAM_GRAIN * STREAM_GRAIN;
    (is_triad ? kernels->triad : kernels->read)(start, length, passes);
    return (double)(streams * length) * (double)passes;
}

double walk_cached(const kernel_set *kernels, bool is_triad, const test_array *array, size_t bytes,
                   uint64_t passes)
{
    return walk(kernels, is_triad, array->start, bytes, passes);
}

double walk_cold(const kernel_set *kernels, bool is_triad, test_array *array)
{
    size_t offset = array->next + SLICE <= array->size ? array->next : array->cold;
    array->next = offset + SLICE;
    return walk(kernels, is_triad, array->start + offset, SLICE, 1);
}

void walk_move_to(int64_t cpu)
{
    size_t size = CPU_ALLOC_SIZE((size_t)cpu + 1);
    cpu_set_t *mask = memory_new(size, 1);
    CPU_SET_S((size_t)cpu, size, mask);
    sched_setaffinity(0, size, mask);
    free(mask);
}

typedef struct {
    const kernel_set *kernels;
    size_t bytes_each;
    atomic_size_t ready;
    atomic_uint_fast64_t start_ns; /* 0 until all are ready */
} team;

typedef struct {
    team *all;
    int64_t cpu;
    pthread_t thread;
    bool has_memory;
    double bytes[WINDOWS];
} walker;

/* All follow one timetable, so that a thread that is held up makes no other wait. A slice that
 * runs past the end of its window counts only in part. */
static void follow_timetable(walker *self, test_array *array, uint64_t start_ns)
{
    uint64_t from_ns = clock_now_ns(CLOCK_MONOTONIC) - start_ns;
    while (from_ns < WINDOWS * WINDOW_NS) {
        size_t window = from_ns / WINDOW_NS;
        double bytes = walk_cold(self->all->kernels, window % 2, array);
        uint64_t to_ns = clock_now_ns(CLOCK_MONOTONIC) - start_ns;
        uint64_t left_ns = (window + 1) * WINDOW_NS - from_ns;
        self->bytes[window] += bytes * fmin(1, (double)left_ns / (double)(to_ns - from_ns));
        from_ns = to_ns;
    }
}

static void *take_part(void *context)
{
    walker *self = context;
    walk_move_to(self->cpu);
    test_array array = test_array_new(0, self->all->bytes_each);
    self->has_memory = array.start;
    atomic_fetch_add(&self->all->ready, 1);
    while (!atomic_load(&self->all->start_ns)) {
        sched_yield();
    }
    if (array.start) {
        follow_timetable(self, &array, atomic_load(&self->all->start_ns));
    }
    test_array_free(&array);
    return NULL;
}

static bandwidth best_windows(const walker *walkers, size_t count)
{
    bandwidth best = {0};
    for (size_t window = 0; window < WINDOWS; window++) {
        double bytes = 0;
        for (size_t i = 0; i < count; i++) {
            bytes += walkers[i].bytes[window];
        }
        double *own = window % 2 ? &best.triad : &best.read;
        *own = fmax(*own, bytes / (double)WINDOW_NS);
    }
    return best;
}

uint32_t walk_together(const kernel_set *kernels, const number_set *cpus, size_t bytes,
                       bandwidth *speed)
{
    size_t wanted = number_set_size(cpus);
    team all = {kernels, bytes / wanted, 0, 0};
    walker *walkers = memory_new(wanted, sizeof *walkers);
    pthread_attr_t settings;
    pthread_attr_init(&settings);
    pthread_attr_setstacksize(&settings, THREAD_STACK);
    size_t count = 0;
    for (int64_t cpu = -1; (cpu = number_set_next(cpus, cpu + 1)) >= 0;) {
        walkers[count] = (walker){.all = &all, .cpu = cpu};
        count += pthread_create(&walkers[count].thread, &settings, take_part, &walkers[count]) == 0;
    }
    pthread_attr_destroy(&settings);
    while (atomic_load(&all.ready) < count) {
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    }
    atomic_store(&all.start_ns, clock_now_ns(CLOCK_MONOTONIC));
    /* With a part of the data missing, the rest may fit in the caches. */
    bool is_whole = count == wanted;
    for (size_t i = 0; i < count; i++) {
        pthread_join(walkers[i].thread, NULL);
        is_whole &= walkers[i].has_memory;
    }
    bandwidth best = best_windows(walkers, count);
    is_whole &= best.read > 0 && best.triad > 0;
    *speed = is_whole ? best : (bandwidth){0};
    free(walkers);
    return is_whole ? (uint32_t)count : 0;
}
