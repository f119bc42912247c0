#include "base/array.h"

#include "base/memory.h"

enum { FIRST_CAPACITY = 8 };

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    if (items && wanted <= *capacity) {
        return items;
    }
    size_t doubled = *capacity ? *capacity * 2 : FIRST_CAPACITY;
    *capacity = wanted > doubled ? wanted : doubled;
    return memory_resize(items, *capacity, item_size);
}

void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *))
{
    if (count > 1) {
        qsort(items, count, item_size, compare);
    }
}
