/* The units in which the readers work. A fuzzing build shrinks them, so that an input of a few
 * lines crosses every kind of boundary. */
#ifndef WORKLOADS_COMMON_READ_SIZES_H
#define WORKLOADS_COMMON_READ_SIZES_H

#include <stddef.h>
#include <unistd.h>

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define READ_SIZE(normal, fuzzing) ((size_t)(fuzzing))
#else
#define READ_SIZE(normal, fuzzing) ((size_t)(normal))
#endif

/* A thread's share at a time: it stays in the cache, yet takes long beside a wait for its turn. */
#define READ_CHUNK_BYTES READ_SIZE(512 << 10, 32)

/* The memory that the contents of a file may take. A tenth is left for the system, so that an
 * endless pipe meets a message. */
static inline size_t read_most_bytes(void)
{
    return READ_SIZE(sysconf(_SC_PHYS_PAGES) / 10 * 9 * sysconf(_SC_PAGESIZE), 1 << 20);
}

#endif
