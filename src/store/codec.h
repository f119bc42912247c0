/* The bytes of a stream: its header, its chunks and the records in them. Private to store. */
#ifndef LOOPSCOPE_STORE_CODEC_H
#define LOOPSCOPE_STORE_CODEC_H

#include "base/bytes.h"
#include "store/record.h"

#define STREAM_MAGIC "LOOPSCOP"

enum {
    STREAM_MAGIC_SIZE = 8,
    STREAM_HEADER_SIZE = 12,
    CHUNK_HEADER_SIZE = 12,
    CHUNK_CHECKED_SIZE = 8, /* the part of the header before the checksum */
    CHUNK_VERSION = 1,
    CHUNK_COMPRESSED = 1,
    CHUNK_SIZE_LIMIT = 64 << 20, /* as stored, and unpacked */
};

uint32_t codec_checksum(const uint8_t *header, const uint8_t *payload, size_t size);

typedef ARRAY(const char *) text_views;
typedef ARRAY(frame_count) frame_count_array;

/* Holds the arrays that a decoded record points to. */
typedef struct {
    text_views command;
    text_views environment;
    text_views events;
    frame_count_array samples;
    frame_count_array counts;
    ARRAY(event_coverage) coverage;
    ARRAY(nest_loop) loops;
} codec_storage;

void codec_storage_free(codec_storage *storage);

void codec_encode(const record *source, byte_buffer *bytes);

/* Fills the fields of `decoded->kind`. Bytes after them belong to later versions, and are skipped.
 */
bool codec_decode(const uint8_t *bytes, size_t size, record *decoded, codec_storage *storage);

#endif
