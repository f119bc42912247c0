/* The counters, in memory that we share with every process of the program. Each thread has a slab
 * to itself and finds it by its GS base, which Linux programs do not use. So counting needs no lock
 * and no register, and the counts outlast an exec or a kill. */
#ifndef LOOPSCOPE_COUNT_SLABS_H
#define LOOPSCOPE_COUNT_SLABS_H

#include "base/error.h"
#include "count/remote.h"

enum { SLAB_COUNT = 4096 };

typedef struct {
    int id;
    uint64_t *words;
    size_t points;
    size_t slab_size;
} slabs;

/* The memory goes when its last user has ended. */
bool slabs_open(slabs *shared, size_t points, error *err);

/* Maps them into a process that has just made an exec. Returns where, or 0 and fills `err`. */
process_address slabs_attach(const slabs *shared, const registers *state, error *err);

/* Adds a slab's counts to `sums`, and clears it. */
void slabs_harvest(slabs *shared, uint32_t slab, uint64_t *sums);

#endif
