/* A hash map from a pair of integers to an index into the caller's array. All zeros is empty. */
#ifndef LOOPSCOPE_BASE_INDEX_MAP_H
#define LOOPSCOPE_BASE_INDEX_MAP_H

#include <stddef.h>
#include <stdint.h>

/* "No such item", wherever an item is named by a 32-bit index. */
#define NO_INDEX UINT32_MAX

typedef struct {
    struct index_map_slot *slots;
    size_t count;
    size_t capacity;
} index_map;

/* The index stored under the key, or NO_INDEX. */
uint32_t index_map_get(const index_map *map, uint64_t key, uint64_t subkey);

/* Stores or replaces. `index` must not be NO_INDEX. */
void index_map_put(index_map *map, uint64_t key, uint64_t subkey, uint32_t index);

/* The index stored under the key. A new key gets `fresh`, so `result == fresh` means "added". */
uint32_t index_map_intern(index_map *map, uint64_t key, uint64_t subkey, uint32_t fresh);

void index_map_remove(index_map *map, uint64_t key, uint64_t subkey);

/* Leaves an empty map. */
void index_map_free(index_map *map);

#endif
