#include "store/stream_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "store/codec.h"

typedef struct {
    const char *path;
    FILE *file;
    allowance *room;
    record_handler *handle;
    void *context;
    byte_buffer stored;
    byte_buffer unpacked;
    ZSTD_DCtx *decompressor;
    codec_storage storage;
} reader;

static stream_outcome refuse_newer(const reader *stream, error *err)
{
    error_set(err,
              "%s has a newer format than this loopscope reads (%d). Open it with the version "
              "that recorded it, or a later one",
              stream->path, FORMAT_VERSION);
    return STREAM_REFUSED;
}

static stream_outcome report_damage(const reader *stream, off_t position, error *err)
{
    error_set(err, "%s is damaged at byte %jd", stream->path, (intmax_t)position);
    return STREAM_DAMAGED;
}

static bool unpack(reader *stream, size_t size)
{
    if (!stream->decompressor && !(stream->decompressor = ZSTD_createDCtx())) {
        return false;
    }
    ARRAY_RESERVE(&stream->unpacked, size);
    stream->unpacked.count = size;
    return ZSTD_decompressDCtx(stream->decompressor, stream->unpacked.items, size,
                               stream->stored.items, stream->stored.count) == size;
}

static bool deliver(reader *stream, record_kind kind, const byte_buffer *payload)
{
    byte_reader records = bytes_reader(payload->items, payload->count);
    while (records.left > 0) {
        uint64_t size = bytes_read_uleb(&records);
        const uint8_t *bytes = bytes_read_span(&records, size);
        record next;
        memset(&next, 0, sizeof next);
        next.kind = kind;
        if (!bytes || !codec_decode(bytes, size, &next, &stream->storage) ||
            !stream->handle(stream->context, &next)) {
            return false;
        }
    }
    return true;
}

/* Takes in the chunk that was read last. */
static stream_outcome read_payload(reader *stream, uint64_t kind, uint64_t version, bool is_packed,
                                   error *err)
{
    bool is_known = kind >= RECORD_START && kind < RECORD_KIND_LIMIT;
    if (is_known && version > CHUNK_VERSION) {
        return refuse_newer(stream, err);
    }
    const byte_buffer *stored = &stream->stored;
    uint64_t size = is_known && is_packed ? ZSTD_getFrameContentSize(stored->items, stored->count)
                                          : stored->count;
    if (size > CHUNK_SIZE_LIMIT) {
        return STREAM_DAMAGED;
    }
    if (!allowance_spend(stream->room, CHUNK_HEADER_SIZE + size)) {
        error_set(err, "%s unpacks to more than the limit of " ALLOWANCE_RULE " the streams",
                  stream->path);
        return STREAM_REFUSED;
    }
    bool is_sound =
        !is_known || ((!is_packed || unpack(stream, size)) &&
                      deliver(stream, (record_kind)kind, is_packed ? &stream->unpacked : stored));
    return is_sound ? STREAM_READ : STREAM_DAMAGED;
}

static stream_outcome read_chunks(reader *stream, error *err)
{
    uint8_t header[CHUNK_HEADER_SIZE];
    for (off_t position = STREAM_HEADER_SIZE; fread(header, sizeof header, 1, stream->file) == 1;
         position += (off_t)(sizeof header + stream->stored.count)) {
        byte_reader fields = bytes_reader(header, sizeof header);
        uint64_t kind = bytes_read_fixed(&fields, 2);
        uint64_t version = bytes_read_fixed(&fields, 1);
        uint64_t flags = bytes_read_fixed(&fields, 1);
        uint64_t size = bytes_read_fixed(&fields, 4);
        uint64_t checksum = bytes_read_fixed(&fields, 4);
        if (size > CHUNK_SIZE_LIMIT) {
            return report_damage(stream, position, err);
        }
        ARRAY_RESERVE(&stream->stored, size);
        stream->stored.count = fread(stream->stored.items, 1, size, stream->file);
        if (stream->stored.count < size) {
            break;
        }
        if (checksum != codec_checksum(header, stream->stored.items, size)) {
            return report_damage(stream, position, err);
        }
        stream_outcome outcome = read_payload(stream, kind, version, flags & CHUNK_COMPRESSED, err);
        if (outcome != STREAM_READ) {
            return outcome == STREAM_DAMAGED ? report_damage(stream, position, err) : outcome;
        }
    }
    return STREAM_READ;
}

static stream_outcome read_file(reader *stream, error *err)
{
    uint8_t header[STREAM_HEADER_SIZE];
    if (fread(header, sizeof header, 1, stream->file) != 1) {
        return STREAM_READ;
    }
    if (memcmp(header, STREAM_MAGIC, STREAM_MAGIC_SIZE) != 0) {
        return report_damage(stream, 0, err);
    }
    byte_reader version = bytes_reader(header + STREAM_MAGIC_SIZE, 4);
    return bytes_read_fixed(&version, 4) > FORMAT_VERSION ? refuse_newer(stream, err)
                                                          : read_chunks(stream, err);
}

stream_outcome stream_read_within(const char *path, allowance *room, record_handler *handle,
                                  void *context, error *err)
{
    int fd = file_open_stored(path);
    reader stream = {.path = path, .room = room, .handle = handle, .context = context};
    stream.file = fd < 0 ? NULL : fdopen(fd, "rb");
    if (stream.file) {
        allowance_add_file(room, fd);
    }
    stream_outcome outcome = stream.file ? read_file(&stream, err) : STREAM_REFUSED;
    if (!stream.file || ferror(stream.file)) {
        error_set(err, "cannot read %s: %s", path, file_explain(errno));
        outcome = STREAM_REFUSED;
    }
    if (stream.file) {
        fclose(stream.file);
    } else if (fd >= 0) {
        close(fd);
    }
    ARRAY_FREE(&stream.stored);
    ARRAY_FREE(&stream.unpacked);
    ZSTD_freeDCtx(stream.decompressor);
    codec_storage_free(&stream.storage);
    return outcome;
}

stream_outcome stream_read(const char *path, record_handler *handle, void *context, error *err)
{
    allowance room = {0};
    stream_outcome outcome = stream_read_within(path, &room, handle, context, err);
    allowance_free(&room);
    return outcome;
}
