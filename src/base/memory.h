/* Allocation that cannot return NULL: it aborts with a message when memory runs out.
 * A size that comes from a file is therefore checked against a limit before it gets here. */
#ifndef LOOPSCOPE_BASE_MEMORY_H
#define LOOPSCOPE_BASE_MEMORY_H

#include <stddef.h>

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

/* `count` zeroed items of `size` bytes. Release with free(). */
__attribute__((returns_nonnull, malloc)) void *memory_new(size_t count, size_t size);

/* As realloc(): added bytes are not zeroed. */
__attribute__((returns_nonnull)) void *memory_resize(void *block, size_t count, size_t size);

__attribute__((returns_nonnull, malloc)) void *memory_copy(const void *source, size_t count,
                                                           size_t size);

#endif
