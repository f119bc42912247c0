#include "collect/engines/perf_ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool perf_ring_map(perf_ring *ring, int fd, size_t size)
{
    size_t page = (size_t)getpagesize();
    void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        return false;
    }
    *ring = (perf_ring){.control = memory, .data = (uint8_t *)memory + page, .size = size};
    return true;
}

void perf_ring_unmap(perf_ring *ring)
{
    if (ring->control) {
        munmap(ring->control, (size_t)getpagesize() + ring->size);
        ring->control = NULL;
    }
}

uint64_t perf_ring_head(const perf_ring *ring)
{
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

uint64_t perf_ring_word(const perf_ring *ring, uint64_t position)
{
    uint64_t word = 0;
    memcpy(&word, ring->data + (position & (ring->size - 1)), sizeof word);
    return word;
}

struct perf_event_header perf_ring_header(const perf_ring *ring, uint64_t position)
{
    struct perf_event_header header;
    memcpy(&header, ring->data + (position & (ring->size - 1)), sizeof header);
    return header;
}

byte_reader perf_ring_body(const perf_ring *ring, uint64_t position, byte_buffer *scratch)
{
    size_t size = perf_ring_header(ring, position).size - sizeof(struct perf_event_header);
    size_t start = (position + sizeof(struct perf_event_header)) & (ring->size - 1);
    size_t before_end = ring->size - start;
    if (size <= before_end) {
        return bytes_reader(ring->data + start, size);
    }
    scratch->count = 0;
    bytes_write_span(scratch, ring->data + start, before_end);
    bytes_write_span(scratch, ring->data, size - before_end);
    return bytes_reader(scratch->items, size);
}

void perf_ring_release(perf_ring *ring, uint64_t position)
{
    ring->tail = position;
    __atomic_store_n(&ring->control->data_tail, position, __ATOMIC_RELEASE);
}
