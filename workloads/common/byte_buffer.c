#include "common/byte_buffer.h"

#include <stdlib.h>
#include <string.h>

char *byte_buffer_reserve(byte_buffer *buffer, size_t more)
{
    if (!buffer->bytes || more > buffer->capacity - buffer->size) {
        size_t capacity = buffer->size + buffer->size / 2 + more + 1;
        char *grown = realloc(buffer->bytes, capacity);
        if (!grown) {
            return NULL;
        }
        buffer->bytes = grown;
        buffer->capacity = capacity;
    }
    return buffer->bytes + buffer->size;
}

bool byte_buffer_append(byte_buffer *buffer, const char *bytes, size_t size)
{
    char *room = byte_buffer_reserve(buffer, size);
    if (room && size) {
        memcpy(room, bytes, size);
        buffer->size += size;
    }
    return room != NULL;
}

void byte_buffer_free(byte_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (byte_buffer){0};
}
