/* Collects bytes whose total is not known beforehand. They never move while the list grows, so one
 * thread can fill its range while another adds the next. */
#ifndef WORKLOADS_COMMON_SLAB_LIST_H
#define WORKLOADS_COMMON_SLAB_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char **slabs;
    size_t slab_count, most_slabs;
    size_t size; /* in bytes */
    const char *what;
} slab_list;

/* These two return false after a message that names `what`. Call slab_list_free() in any case. */
bool slab_list_start(slab_list *list, const char *what);
bool slab_list_extend(slab_list *list, size_t more);
void slab_list_free(slab_list *list);

/* Fills a range that slab_list_extend() has added. Any thread may call it. */
void slab_list_put(const slab_list *list, size_t offset, const char *bytes, size_t size);

/* Moves the bytes into one memory_array(), in parallel. Each slab is released once it is copied, so
 * the bytes are never held twice. Returns NULL after a message. */
void *slab_list_join(slab_list *list);

#endif
