#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *block)
{
    if (!block) {
        fputs("loopscope: out of memory\n", stderr);
        abort();
    }
    return block;
}

void *memory_new(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size ? size : 1));
}

void *memory_copy(const void *source, size_t count, size_t size)
{
    void *copy = memory_new(count, size);
    if (count) {
        memcpy(copy, source, count * size);
    }
    return copy;
}
