/* Carries events from the tracer to the recorder, in memory that both have at the same address, so
 * that an event may point into its own payload. The writer never waits for the reader. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_RING_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_RING_H

#include "collect/event.h"

typedef struct event_ring event_ring;

typedef struct {
    uint32_t size;    /* the ring's own */
    uint32_t repeats; /* how many times the event is handed over */
    event what;
    uint8_t payload[];
} ring_entry;

/* `size` is a power of two. A fork shares the result. NULL, with errno, if there is no memory. */
event_ring *event_ring_new(size_t size);
void event_ring_free(event_ring *ring);

/* Room for one event, or NULL. The last quarter of the ring is kept for vital ones, which tell what
 * later events mean. */
ring_entry *event_ring_reserve(event_ring *ring, size_t payload_size, bool is_vital);

/* Stamps the time on the reserved entry and gives it to the reader. It may have shrunk. */
void event_ring_commit(event_ring *ring, ring_entry *entry, size_t payload_size);

/* Both steps, for an event whose one pointer is to its name, path or message. */
bool event_ring_add(event_ring *ring, const event *what, bool is_vital);

void event_ring_count_losses(event_ring *ring, uint64_t count);

/* Whether a reader that is late should now be woken. */
bool event_ring_is_filling(const event_ring *ring);

/* Hands over the events up to a time, and then an EVENT_LOST if there were losses. */
void event_ring_drain(event_ring *ring, uint64_t until_ns, event_handler *handle, void *context);

#endif
