#include "base/index_map.h"

#include <stdlib.h>

#include "base/memory.h"

enum { FIRST_CAPACITY = 16 };

/* Open addressing with linear probing. `stored` is the index plus one, so zero marks a free slot.
 */
typedef struct index_map_slot {
    uint64_t key;
    uint64_t subkey;
    uint32_t stored;
} slot;

static size_t home_of(const index_map *map, uint64_t key, uint64_t subkey)
{
    uint64_t mixed = key * 0x9e3779b97f4a7c15ULL + subkey;
    mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93ULL;
    return (size_t)(mixed ^ (mixed >> 32)) & (map->capacity - 1);
}

/* The key's slot, or the free one where it belongs. */
static slot *find(const index_map *map, uint64_t key, uint64_t subkey)
{
    for (size_t at = home_of(map, key, subkey);; at = (at + 1) & (map->capacity - 1)) {
        slot *candidate = &map->slots[at];
        if (!candidate->stored || (candidate->key == key && candidate->subkey == subkey)) {
            return candidate;
        }
    }
}

static void grow(index_map *map)
{
    index_map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    map->slots = memory_new(map->capacity, sizeof(slot));
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].stored) {
            *find(map, old.slots[i].key, old.slots[i].subkey) = old.slots[i];
        }
    }
    free(old.slots);
}

static slot *find_or_add(index_map *map, uint64_t key, uint64_t subkey, uint32_t fresh)
{
    if (map->count * 4 >= map->capacity * 3) {
        grow(map);
    }
    slot *found = find(map, key, subkey);
    if (!found->stored) {
        *found = (slot){key, subkey, fresh + 1};
        map->count++;
    }
    return found;
}

uint32_t index_map_get(const index_map *map, uint64_t key, uint64_t subkey)
{
    return map->count ? find(map, key, subkey)->stored - 1 : NO_INDEX;
}

void index_map_put(index_map *map, uint64_t key, uint64_t subkey, uint32_t index)
{
    find_or_add(map, key, subkey, index)->stored = index + 1;
}

uint32_t index_map_intern(index_map *map, uint64_t key, uint64_t subkey, uint32_t fresh)
{
    return find_or_add(map, key, subkey, fresh)->stored - 1;
}

void index_map_remove(index_map *map, uint64_t key, uint64_t subkey)
{
    if (index_map_get(map, key, subkey) == NO_INDEX) {
        return;
    }
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(find(map, key, subkey) - map->slots);
    /* Pull back each later entry whose probe path crosses the hole. */
    for (size_t at = (hole + 1) & mask; map->slots[at].stored; at = (at + 1) & mask) {
        size_t home = home_of(map, map->slots[at].key, map->slots[at].subkey);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].stored = 0;
    map->count--;
}

void index_map_free(index_map *map)
{
    free(map->slots);
    *map = (index_map){0};
}
