/* The buffer through which the kernel hands over the records of one CPU. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PERF_RING_H
#define LOOPSCOPE_COLLECT_ENGINES_PERF_RING_H

#include <linux/perf_event.h>

#include "base/bytes.h"

/* Positions count bytes since the start of the run. */
typedef struct {
    struct perf_event_mmap_page *control; /* NULL while unmapped */
    const uint8_t *data;
    size_t size;
    uint64_t tail;
} perf_ring;

/* `size` is a power of two, and at least a page. Leaves the cause of a failure in errno. */
bool perf_ring_map(perf_ring *ring, int fd, size_t size);
void perf_ring_unmap(perf_ring *ring);

/* The position up to which the kernel has written whole records. */
uint64_t perf_ring_head(const perf_ring *ring);

/* Records are aligned to 8 bytes, so no such word straddles the end of the ring. */
uint64_t perf_ring_word(const perf_ring *ring, uint64_t position);
struct perf_event_header perf_ring_header(const perf_ring *ring, uint64_t position);

/* The record's bytes after its header: in place, or in `scratch` if it wraps around. */
byte_reader perf_ring_body(const perf_ring *ring, uint64_t position, byte_buffer *scratch);

/* Lets the kernel reuse everything before `position`. */
void perf_ring_release(perf_ring *ring, uint64_t position);

#endif
