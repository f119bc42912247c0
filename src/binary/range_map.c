#include "binary/range_map.h"

#include <limits.h>
#include <string.h>

#include "base/memory.h"

static elf_address address_of_item(const void *items, size_t item_size, size_t index)
{
    return *(const elf_address *)((const char *)items + index * item_size);
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(*(const elf_address *)a, *(const elf_address *)b);
}

/* A byte at a time from the lowest, and only by the bytes in which the addresses differ. */
static void sort_by_bytes(char *items, size_t count, size_t item_size, elf_address varying)
{
    char *spare = memory_new(count, item_size);
    char *from = items;
    char *to = spare;
    for (unsigned shift = 0; shift < CHAR_BIT * sizeof varying; shift += CHAR_BIT) {
        if (!(uint8_t)(varying >> shift)) {
            continue;
        }
        size_t next[UINT8_MAX + 2] = {0};
        for (size_t i = 0; i < count; i++) {
            next[(uint8_t)(address_of_item(from, item_size, i) >> shift) + 1]++;
        }
        for (size_t digit = 0; digit < UINT8_MAX; digit++) {
            next[digit + 1] += next[digit];
        }
        for (size_t i = 0; i < count; i++) {
            size_t place = next[(uint8_t)(address_of_item(from, item_size, i) >> shift)]++;
            memcpy(to + place * item_size, from + i * item_size, item_size);
        }
        to = from;
        from = from == items ? spare : items;
    }
    if (from != items) {
        memcpy(items, from, count * item_size);
    }
    free(spare);
}

void addresses_sort(void *items, size_t count, size_t item_size)
{
    enum { LEAST_FOR_RADIX = 100 };
    bool is_sorted = true;
    elf_address varying = 0;
    for (size_t i = 1; i < count; i++) {
        elf_address before = address_of_item(items, item_size, i - 1);
        is_sorted &= before <= address_of_item(items, item_size, i);
        varying |= before ^ address_of_item(items, item_size, i);
    }
    if (!is_sorted && count >= LEAST_FOR_RADIX) {
        sort_by_bytes(items, count, item_size, varying);
    } else if (!is_sorted) {
        array_sort(items, count, item_size, compare_addresses);
    }
}

size_t addresses_up_to(const void *items, size_t count, size_t item_size, elf_address address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (address_of_item(items, item_size, middle) <= address) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

uint32_t addresses_find(const void *items, size_t count, size_t item_size, elf_address address)
{
    size_t after = addresses_up_to(items, count, item_size, address);
    return after > 0 && address_of_item(items, item_size, after - 1) == address
               ? (uint32_t)(after - 1)
               : NO_INDEX;
}

void range_map_add(range_map *map, elf_range range, uint32_t value)
{
    if (range.start < range.end) {
        ARRAY_PUSH(map, (range_value){range, value});
    }
}

/* The space between two neighbouring bounds. */
typedef struct {
    uint32_t owner;   /* one more than the index of the range that won it, or 0 */
    uint32_t skipped; /* how many slices from this one on are known to have an owner */
} slice;

static size_t next_free_slice(slice *slices, size_t index)
{
    while (slices[index].skipped > 0) {
        size_t next = index + slices[index].skipped;
        slices[index].skipped += slices[next].skipped;
        index = next;
    }
    return index;
}

/* Gives each slice away once, last range first, so deep nesting costs no more than none. */
static slice *assign_slices(const range_map *map, const address_list *bounds)
{
    slice *slices = memory_new(bounds->count, sizeof *slices);
    for (size_t i = map->count; i > 0; i--) {
        elf_range range = map->items[i - 1].range;
        size_t end = ADDRESSES_UP_TO(bounds, range.end) - 1;
        size_t at = ADDRESSES_UP_TO(bounds, range.start) - 1;
        while ((at = next_free_slice(slices, at)) < end) {
            slices[at] = (slice){.owner = (uint32_t)i, .skipped = 1};
        }
    }
    return slices;
}

void range_map_finish(range_map *map)
{
    if (map->count < 2) {
        return;
    }
    address_list bounds = {0};
    for (size_t i = 0; i < map->count; i++) {
        ARRAY_PUSH(&bounds, map->items[i].range.start);
        ARRAY_PUSH(&bounds, map->items[i].range.end);
    }
    ADDRESSES_SORT(&bounds);
    slice *slices = assign_slices(map, &bounds);
    range_map flat = {0};
    for (size_t i = 0; i + 1 < bounds.count; i++) {
        if (slices[i].owner > 0) {
            range_map_add(&flat, (elf_range){bounds.items[i], bounds.items[i + 1]},
                          map->items[slices[i].owner - 1].value);
        }
    }
    free(slices);
    ARRAY_FREE(&bounds);
    ARRAY_FREE(map);
    *map = flat;
}

uint32_t range_map_get(const range_map *map, elf_address address)
{
    size_t after = ADDRESSES_UP_TO(map, address);
    return after > 0 && address < map->items[after - 1].range.end ? map->items[after - 1].value
                                                                  : NO_INDEX;
}
