/* Timed walks through a test array, on a chosen CPU. Private to limits. */
#ifndef LOOPSCOPE_MACHINE_LIMITS_WALK_H
#define LOOPSCOPE_MACHINE_LIMITS_WALK_H

#include "base/number_set.h"
#include "machine/limits/kernels.h"

typedef struct {
    char *start; /* NULL if the memory was refused */
    size_t size;
    size_t cold; /* the offset of the part that only walk_cold() uses */
    size_t next; /* that of the slice that has waited longest */
    void *mapping;
} test_array;

/* The calling thread touches all of it, so that it lies in that thread's NUMA node. */
test_array test_array_new(size_t cached_bytes, size_t cold_bytes);
void test_array_free(test_array *array);

/* Walks the first `bytes` of the array `passes` times. Returns the bytes that were accessed. */
double walk_cached(const kernel_set *kernels, bool is_triad, const test_array *array, size_t bytes,
                   uint64_t passes);

/* Likewise once through its next slice, which all the others have pushed out of the caches. */
double walk_cold(const kernel_set *kernels, bool is_triad, test_array *array);

/* Binds the calling thread, where that is allowed. */
void walk_move_to(int64_t cpu);

/* The bandwidth of memory with a thread on each of the CPUs, which share `bytes` among them.
 * Returns how many took part, or 0. */
uint32_t walk_together(const kernel_set *kernels, const number_set *cpus, size_t bytes,
                       bandwidth *speed);

#endif
