/* Allocation of arrays whose size the user chooses, and which may therefore not fit. */
#ifndef WORKLOADS_COMMON_MEMORY_H
#define WORKLOADS_COMMON_MEMORY_H

#include <stddef.h>

enum { CACHE_LINE_BYTES = 64 };

/* A rows x columns array of `size`-byte items, aligned to a cache line; release it with free().
 * It is left untouched, so that each page lands on the NUMA node of the thread that fills it.
 * A large one asks for huge pages, which are quicker to touch first and spare the TLB.
 * Returns NULL after a message that names `what`. */
void *memory_array(size_t rows, size_t columns, size_t size, const char *what);

#endif
