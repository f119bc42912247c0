#include "common/slab_list.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/message.h"
#include "common/read_sizes.h"

#define SLAB_BYTES READ_SIZE(8 << 20, 100)

bool slab_list_start(slab_list *list, const char *what)
{
    size_t most_slabs = read_most_bytes() / SLAB_BYTES;
    *list = (slab_list){.most_slabs = most_slabs, .what = what};
    list->slabs = memory_array(most_slabs, 1, sizeof *list->slabs, what);
    return list->slabs != NULL;
}

bool slab_list_extend(slab_list *list, size_t more)
{
    list->size += more;
    while (list->slab_count * SLAB_BYTES < list->size) {
        if (list->slab_count == list->most_slabs) {
            return message_fail("not enough memory for %s: the file holds more than %.1f GB",
                                list->what, (double)list->size / 1e9);
        }
        char *slab = memory_array(SLAB_BYTES, 1, 1, list->what);
        if (!slab) {
            return false;
        }
        list->slabs[list->slab_count++] = slab;
    }
    return true;
}

void slab_list_free(slab_list *list)
{
    for (size_t i = 0; i < list->slab_count; i++) {
        free(list->slabs[i]);
    }
    free(list->slabs);
    *list = (slab_list){0};
}

void slab_list_put(const slab_list *list, size_t offset, const char *bytes, size_t size)
{
    while (size > 0) {
        size_t within = offset % SLAB_BYTES;
        size_t step = size < SLAB_BYTES - within ? size : SLAB_BYTES - within;
        memcpy(list->slabs[offset / SLAB_BYTES] + within, bytes, step);
        offset += step;
        bytes += step;
        size -= step;
    }
}

void *slab_list_join(slab_list *list)
{
    char *array = memory_array(list->size, 1, 1, list->what);
    if (!array) {
        return NULL;
    }
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < list->slab_count; i++) {
        size_t left = list->size - i * SLAB_BYTES;
        memcpy(array + i * SLAB_BYTES, list->slabs[i], left < SLAB_BYTES ? left : SLAB_BYTES);
        free(list->slabs[i]);
    }
    list->slab_count = 0;
    list->size = 0;
    return array;
}
