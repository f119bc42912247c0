/* Bytes that grow at their end. Start with `{0}`. */
#ifndef WORKLOADS_COMMON_BYTE_BUFFER_H
#define WORKLOADS_COMMON_BYTE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *bytes;
    size_t size, capacity;
} byte_buffer;

/* Room for `more` bytes after the first `size`, which the caller advances. Returns NULL, with no
 * message, if memory runs out. */
char *byte_buffer_reserve(byte_buffer *buffer, size_t more);
bool byte_buffer_append(byte_buffer *buffer, const char *bytes, size_t size);
void byte_buffer_free(byte_buffer *buffer);

#endif
