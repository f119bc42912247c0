#include "collect/engines/ptrace/ring.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"

enum { ENTRY_ALIGNMENT = 8, VITAL_DIVISOR = 4, FILLING_DIVISOR = 16 };

/* Positions count bytes from the first ever written. */
struct event_ring {
    _Atomic uint64_t head;
    _Atomic uint64_t tail;
    /* An empty ring starts again at its first byte, so that few of its pages are ever touched. */
    _Atomic uint64_t fresh_start;
    _Atomic uint64_t losses;
    uint64_t size;
    uint8_t bytes[];
};

event_ring *event_ring_new(size_t size)
{
    event_ring *ring = mmap(NULL, sizeof *ring + size, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (ring == MAP_FAILED) {
        return NULL;
    }
    ring->size = size;
    return ring;
}

void event_ring_free(event_ring *ring)
{
    if (ring) {
        munmap(ring, sizeof *ring + ring->size);
    }
}

static size_t entry_size(size_t payload_size)
{
    return (sizeof(ring_entry) + payload_size + ENTRY_ALIGNMENT - 1) / ENTRY_ALIGNMENT *
           ENTRY_ALIGNMENT;
}

static ring_entry *entry_at(event_ring *ring, uint64_t position)
{
    return (ring_entry *)(void *)(ring->bytes + position % ring->size);
}

static uint64_t first_unread(const event_ring *ring)
{
    uint64_t tail = ring->tail;
    uint64_t fresh_start = ring->fresh_start;
    return tail > fresh_start ? tail : fresh_start;
}

ring_entry *event_ring_reserve(event_ring *ring, size_t payload_size, bool is_vital)
{
    uint64_t head = ring->head;
    uint64_t to_end = ring->size - head % ring->size;
    if (ring->tail == head && to_end < ring->size) {
        ring->fresh_start = head += to_end;
        ring->head = head;
        to_end = ring->size;
    }
    uint64_t padding = entry_size(payload_size) > to_end ? to_end : 0;
    uint64_t room = ring->size - (is_vital ? 0 : ring->size / VITAL_DIVISOR);
    if (head + padding + entry_size(payload_size) - first_unread(ring) > room) {
        return NULL;
    }
    if (padding) {
        memcpy(entry_at(ring, head), (uint32_t[]){(uint32_t)padding, 0}, 2 * sizeof(uint32_t));
        ring->head = head += padding;
    }
    ring_entry *entry = entry_at(ring, head);
    entry->repeats = 1;
    return entry;
}

void event_ring_commit(event_ring *ring, ring_entry *entry, size_t payload_size)
{
    entry->size = (uint32_t)entry_size(payload_size);
    entry->what.time_ns = clock_now_ns(CLOCK_MONOTONIC);
    ring->head += entry->size;
}

static const char **text_of(event *what)
{
    switch (what->kind) {
    case EVENT_MAP:
        return &what->map.path;
    case EVENT_EXEC:
    case EVENT_RENAME:
        return &what->name;
    case EVENT_NOTE:
        return &what->note.message;
    default:
        return NULL;
    }
}

bool event_ring_add(event_ring *ring, const event *what, bool is_vital)
{
    event copy = *what;
    const char **text = text_of(&copy);
    size_t size = text ? strlen(*text) + 1 : 0;
    ring_entry *entry = event_ring_reserve(ring, size, is_vital);
    if (!entry) {
        event_ring_count_losses(ring, is_vital);
        return false;
    }
    if (text) {
        *text = memcpy(entry->payload, *text, size);
    }
    entry->what = copy;
    event_ring_commit(ring, entry, size);
    return true;
}

void event_ring_count_losses(event_ring *ring, uint64_t count)
{
    ring->losses += count;
}

bool event_ring_is_filling(const event_ring *ring)
{
    return ring->head - first_unread(ring) > ring->size / FILLING_DIVISOR;
}

void event_ring_drain(event_ring *ring, uint64_t until_ns, event_handler *handle, void *context)
{
    /* The head is read first: it moves to a fresh start only after that has been set. */
    uint64_t head = ring->head;
    for (uint64_t position = first_unread(ring); position < head;) {
        const ring_entry *entry = entry_at(ring, position);
        if (entry->repeats && entry->what.time_ns > until_ns) {
            break;
        }
        for (uint32_t i = 0; i < entry->repeats; i++) {
            handle(context, &entry->what);
        }
        ring->tail = position += entry->size;
    }
    event lost = {.kind = EVENT_LOST, .time_ns = until_ns};
    lost.lost = atomic_exchange(&ring->losses, 0);
    if (lost.lost) {
        handle(context, &lost);
    }
}
