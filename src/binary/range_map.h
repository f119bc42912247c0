/* Look-ups by address: in sorted arrays, and in ranges that may overlap. */
#ifndef LOOPSCOPE_BINARY_RANGE_MAP_H
#define LOOPSCOPE_BINARY_RANGE_MAP_H

#include <stdbool.h>

#include "base/address.h"
#include "base/array.h"
#include "base/index_map.h"

typedef ARRAY(elf_address) address_list;

/* These work on arrays of any type whose first member is an elf_address or an elf_range. */

/* Sorts by that address. It costs one pass when the array is in order already. */
#define ADDRESSES_SORT(array) addresses_sort((array)->items, (array)->count, sizeof *(array)->items)

/* How many items of a sorted array lie at or below `address`. */
#define ADDRESSES_UP_TO(array, address)                                                            \
    addresses_up_to((array)->items, (array)->count, sizeof *(array)->items, (address))

/* The index of the last item of a sorted array that lies at `address`, or NO_INDEX. */
#define ADDRESSES_FIND(array, address)                                                             \
    addresses_find((array)->items, (array)->count, sizeof *(array)->items, (address))

void addresses_sort(void *items, size_t count, size_t item_size);
size_t addresses_up_to(const void *items, size_t count, size_t item_size, elf_address address);
uint32_t addresses_find(const void *items, size_t count, size_t item_size, elf_address address);

static inline bool range_holds(elf_range range, elf_address address)
{
    return address >= range.start && address < range.end;
}

typedef struct {
    elf_range range;
    uint32_t value;
} range_value;

/* All zeros is empty. Add, finish once, then look up. Release with ARRAY_FREE(). */
typedef ARRAY(range_value) range_map;

/* An empty range is ignored. */
void range_map_add(range_map *map, elf_range range, uint32_t value);

/* Leaves the items sorted and disjoint. Where ranges overlap, the one added last wins. */
void range_map_finish(range_map *map);

/* The value at `address`, or NO_INDEX. */
uint32_t range_map_get(const range_map *map, elf_address address);

#endif
