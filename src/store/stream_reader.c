#include "store/stream_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "base/memory.h"
#include "store/codec.h"

/* Of a stream that is read ahead, unpacked. A longer one is read when its turn comes. */
enum { AHEAD_LIMIT = 4 << 20 };

typedef struct {
    off_t position;
    record_kind kind;
    size_t size;
} held_chunk;

struct stream_ahead {
    struct stat status;
    uint64_t cost; /* to an allowance */
    ARRAY(held_chunk) chunks;
    byte_buffer payloads;
};

typedef struct {
    const char *path;
    stream_ahead *ahead; /* takes the chunks in place of the handler; or NULL */
    off_t position;      /* of the chunk at hand */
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

static stream_outcome report_damage(const reader *stream, error *err)
{
    error_set(err, "%s is damaged at byte %jd", stream->path, (intmax_t)stream->position);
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

static bool deliver(reader *stream, record_kind kind, byte_reader records)
{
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

static bool pass_on(reader *stream, record_kind kind, const byte_buffer *payload)
{
    if (!stream->ahead) {
        return deliver(stream, kind, bytes_reader(payload->items, payload->count));
    }
    ARRAY_PUSH(&stream->ahead->chunks, (held_chunk){stream->position, kind, payload->count});
    bytes_write_span(&stream->ahead->payloads, payload->items, payload->count);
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
    if (stream->ahead) {
        stream->ahead->cost += CHUNK_HEADER_SIZE + size;
        if (stream->ahead->cost > AHEAD_LIMIT) {
            return STREAM_REFUSED;
        }
    } else if (!allowance_spend(stream->room, CHUNK_HEADER_SIZE + size)) {
        error_set(err, "%s unpacks to more than the limit of " ALLOWANCE_RULE " the streams",
                  stream->path);
        return STREAM_REFUSED;
    }
    bool is_sound =
        !is_known || ((!is_packed || unpack(stream, size)) &&
                      pass_on(stream, (record_kind)kind, is_packed ? &stream->unpacked : stored));
    return is_sound ? STREAM_READ : STREAM_DAMAGED;
}

static stream_outcome read_chunks(reader *stream, error *err)
{
    uint8_t header[CHUNK_HEADER_SIZE];
    for (stream->position = STREAM_HEADER_SIZE; fread(header, sizeof header, 1, stream->file) == 1;
         stream->position += (off_t)(sizeof header + stream->stored.count)) {
        byte_reader fields = bytes_reader(header, sizeof header);
        uint64_t kind = bytes_read_fixed(&fields, 2);
        uint64_t version = bytes_read_fixed(&fields, 1);
        uint64_t flags = bytes_read_fixed(&fields, 1);
        uint64_t size = bytes_read_fixed(&fields, 4);
        uint64_t checksum = bytes_read_fixed(&fields, 4);
        if (size > CHUNK_SIZE_LIMIT) {
            return report_damage(stream, err);
        }
        ARRAY_RESERVE(&stream->stored, size);
        stream->stored.count = fread(stream->stored.items, 1, size, stream->file);
        if (stream->stored.count < size) {
            break;
        }
        if (checksum != codec_checksum(header, stream->stored.items, size)) {
            return report_damage(stream, err);
        }
        stream_outcome outcome = read_payload(stream, kind, version, flags & CHUNK_COMPRESSED, err);
        if (outcome != STREAM_READ) {
            return outcome == STREAM_DAMAGED ? report_damage(stream, err) : outcome;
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
        return report_damage(stream, err);
    }
    byte_reader version = bytes_reader(header + STREAM_MAGIC_SIZE, 4);
    return bytes_read_fixed(&version, 4) > FORMAT_VERSION ? refuse_newer(stream, err)
                                                          : read_chunks(stream, err);
}

static bool admit_file(reader *stream, int fd)
{
    if (stream->ahead) {
        return fstat(fd, &stream->ahead->status) == 0 &&
               stream->ahead->status.st_size <= AHEAD_LIMIT;
    }
    allowance_add_file(stream->room, fd);
    return true;
}

static stream_outcome read_path(reader *stream, error *err)
{
    int fd = file_open_stored(stream->path);
    stream->file = fd < 0 ? NULL : fdopen(fd, "rb");
    stream_outcome outcome =
        stream->file && admit_file(stream, fd) ? read_file(stream, err) : STREAM_REFUSED;
    if (!stream->file || ferror(stream->file)) {
        error_set(err, "cannot read %s: %s", stream->path, file_explain(errno));
        outcome = STREAM_REFUSED;
    }
    if (stream->file) {
        fclose(stream->file);
    } else if (fd >= 0) {
        close(fd);
    }
    ARRAY_FREE(&stream->stored);
    ARRAY_FREE(&stream->unpacked);
    ZSTD_freeDCtx(stream->decompressor);
    return outcome;
}

stream_ahead *stream_read_ahead(const char *path)
{
    reader stream = {.path = path, .ahead = memory_new(1, sizeof *stream.ahead)};
    if (read_path(&stream, NULL) == STREAM_READ) {
        return stream.ahead;
    }
    stream_ahead_free(stream.ahead);
    return NULL;
}

void stream_ahead_free(stream_ahead *ahead)
{
    if (ahead) {
        ARRAY_FREE(&ahead->chunks);
        ARRAY_FREE(&ahead->payloads);
        free(ahead);
    }
}

static stream_outcome replay(reader *stream, const stream_ahead *ahead, error *err)
{
    byte_reader payloads = bytes_reader(ahead->payloads.items, ahead->payloads.count);
    for (size_t i = 0; i < ahead->chunks.count; i++) {
        const held_chunk *chunk = &ahead->chunks.items[i];
        stream->position = chunk->position;
        if (!deliver(stream, chunk->kind,
                     bytes_reader(bytes_read_span(&payloads, chunk->size), chunk->size))) {
            return report_damage(stream, err);
        }
    }
    return STREAM_READ;
}

stream_outcome stream_read_within(const char *path, const stream_ahead *ahead, allowance *room,
                                  record_handler *handle, void *context, error *err)
{
    reader stream = {.path = path, .room = room, .handle = handle, .context = context};
    if (ahead) {
        allowance_add_status(room, &ahead->status);
    }
    stream_outcome outcome = ahead && allowance_spend(room, ahead->cost)
                                 ? replay(&stream, ahead, err)
                                 : read_path(&stream, err);
    codec_storage_free(&stream.storage);
    return outcome;
}

stream_outcome stream_read(const char *path, record_handler *handle, void *context, error *err)
{
    allowance room = {0};
    stream_outcome outcome = stream_read_within(path, NULL, &room, handle, context, err);
    allowance_free(&room);
    return outcome;
}
