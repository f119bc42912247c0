#include "collect/address_space.h"

#include <stdbool.h>
#include <string.h>

#include "base/memory.h"

/* The index of the first mapping that ends after `address`. */
static size_t first_ending_after(const address_space *space, process_address address)
{
    size_t low = 0;
    for (size_t high = space->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (space->items[middle].end <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void address_space_map(address_space *space, mapping added)
{
    if (added.end <= added.start) {
        return;
    }
    size_t first = first_ending_after(space, added.start);
    size_t after = first;
    while (after < space->count && space->items[after].start < added.end) {
        after++;
    }
    mapping pieces[3];
    size_t count = 0;
    if (first < after && space->items[first].start < added.start) {
        pieces[count] = space->items[first];
        pieces[count++].end = added.start;
    }
    pieces[count++] = added;
    if (first < after && space->items[after - 1].end > added.end) {
        mapping rest = space->items[after - 1];
        rest.offset += added.end - rest.start;
        rest.start = added.end;
        pieces[count++] = rest;
    }
    size_t later = space->count - after;
    ARRAY_RESERVE(space, first + count + later);
    memmove(space->items + first + count, space->items + after, later * sizeof(mapping));
    memcpy(space->items + first, pieces, count * sizeof(mapping));
    space->count = first + count + later;
}

const mapping *address_space_find(const address_space *space, process_address address)
{
    size_t index = first_ending_after(space, address);
    bool holds = index < space->count && space->items[index].start <= address;
    return holds ? &space->items[index] : NULL;
}

address_space address_space_copy(const address_space *space)
{
    return (address_space){memory_copy(space->items, space->count, sizeof(mapping)), space->count,
                           space->count};
}
