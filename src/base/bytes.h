/* Little-endian and LEB128 values: a checked reader for untrusted bytes, and a growing writer. */
#ifndef LOOPSCOPE_BASE_BYTES_H
#define LOOPSCOPE_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/array.h"

/* A read past the end gives zero and sets `failed`, which stays set: check it once, at the end. */
typedef struct {
    const uint8_t *next;
    size_t left;
    bool failed;
} byte_reader;

static inline byte_reader bytes_reader(const void *data, size_t size)
{
    return (byte_reader){.next = data, .left = size};
}

/* The next `size` bytes in place, or NULL. */
const uint8_t *bytes_read_span(byte_reader *reader, uint64_t size);

/* An integer of 1 to 8 bytes. */
uint64_t bytes_read_fixed(byte_reader *reader, size_t size);
int64_t bytes_read_fixed_signed(byte_reader *reader, size_t size);
uint64_t bytes_read_uleb(byte_reader *reader);
int64_t bytes_read_sleb(byte_reader *reader);

/* A NUL-terminated string in place, or "". */
const char *bytes_read_text(byte_reader *reader);

typedef ARRAY(uint8_t) byte_buffer;

void bytes_write_span(byte_buffer *buffer, const void *data, size_t size);
void bytes_write_fixed(byte_buffer *buffer, uint64_t value, size_t size);
void bytes_write_uleb(byte_buffer *buffer, uint64_t value);

/* Writes the terminator too. NULL is written as "". */
void bytes_write_text(byte_buffer *buffer, const char *text);

/* Lower-case hexadecimal, as a new string. */
char *bytes_to_hex(const void *data, size_t size);

#endif
