#include "base/bytes.h"

#include <string.h>

#include "base/memory.h"

static void fail(byte_reader *reader)
{
    reader->failed = true;
    reader->left = 0;
}

const uint8_t *bytes_read_span(byte_reader *reader, uint64_t size)
{
    if (reader->failed || !reader->next || size > reader->left) {
        fail(reader);
        return NULL;
    }
    const uint8_t *span = reader->next;
    reader->next += size;
    reader->left -= size;
    return span;
}

uint64_t bytes_read_fixed(byte_reader *reader, size_t size)
{
    const uint8_t *span = bytes_read_span(reader, size);
    uint64_t value = 0;
    for (size_t i = size; span && i > 0; i--) {
        value = value << 8 | span[i - 1];
    }
    return value;
}

static int64_t extend_sign(uint64_t value, unsigned bits)
{
    if (bits > 0 && bits < 64 && (value >> (bits - 1) & 1)) {
        value |= UINT64_MAX << bits;
    }
    return (int64_t)value;
}

int64_t bytes_read_fixed_signed(byte_reader *reader, size_t size)
{
    return extend_sign(bytes_read_fixed(reader, size), (unsigned)size * 8);
}

static uint64_t read_leb(byte_reader *reader, unsigned *bits)
{
    uint64_t value = 0;
    for (*bits = 0; *bits < 64 && reader->left;) {
        uint8_t byte = *reader->next++;
        reader->left--;
        value |= (uint64_t)(byte & 0x7f) << *bits;
        *bits += 7;
        if (!(byte & 0x80)) {
            return value;
        }
    }
    fail(reader);
    return 0;
}

uint64_t bytes_read_uleb(byte_reader *reader)
{
    unsigned bits = 0;
    return read_leb(reader, &bits);
}

int64_t bytes_read_sleb(byte_reader *reader)
{
    unsigned bits = 0;
    uint64_t value = read_leb(reader, &bits);
    return extend_sign(value, bits);
}

const char *bytes_read_text(byte_reader *reader)
{
    const uint8_t *end = reader->left ? memchr(reader->next, 0, reader->left) : NULL;
    if (!end) {
        fail(reader);
        return "";
    }
    return (const char *)bytes_read_span(reader, (size_t)(end - reader->next) + 1);
}

void bytes_write_span(byte_buffer *buffer, const void *data, size_t size)
{
    if (size) {
        ARRAY_RESERVE(buffer, buffer->count + size);
        memcpy(buffer->items + buffer->count, data, size);
        buffer->count += size;
    }
}

void bytes_write_fixed(byte_buffer *buffer, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++, value >>= 8) {
        ARRAY_PUSH(buffer, (uint8_t)value);
    }
}

void bytes_write_uleb(byte_buffer *buffer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        ARRAY_PUSH(buffer, (uint8_t)(value | 0x80));
    }
    ARRAY_PUSH(buffer, (uint8_t)value);
}

void bytes_write_text(byte_buffer *buffer, const char *text)
{
    text = text ? text : "";
    bytes_write_span(buffer, text, strlen(text) + 1);
}

char *bytes_to_hex(const void *data, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    const uint8_t *bytes = data;
    char *hex = memory_new(size + 1, 2);
    for (size_t i = 0; i < size; i++) {
        hex[2 * i] = digits[bytes[i] >> 4];
        hex[2 * i + 1] = digits[bytes[i] & 15];
    }
    return hex;
}
