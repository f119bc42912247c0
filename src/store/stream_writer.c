#include "store/stream_writer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "base/allowance.h"
#include "base/memory.h"
#include "store/codec.h"

enum {
    CHUNK_TARGET_SIZE = 1 << 20,
    SMALLEST_TO_COMPRESS = 128,
    COMPRESSION_LEVEL = 1,
    UNWRITTEN_LIMIT = 16 << 20,
};

struct stream_writer {
    int fd;
    int failure; /* errno of the write at which it gave up, or 0 */
    byte_buffer unwritten;
    byte_buffer open_payloads[RECORD_KIND_LIMIT];
    byte_buffer sealed_chunks[RECORD_KIND_LIMIT];
    byte_buffer scratch;
    ZSTD_CCtx *compressor;
};

stream_writer *stream_writer_new(int fd)
{
    stream_writer *writer = memory_new(1, sizeof *writer);
    writer->fd = fd;
    writer->compressor = ZSTD_createCCtx();
    bytes_write_span(&writer->unwritten, STREAM_MAGIC, STREAM_MAGIC_SIZE);
    bytes_write_fixed(&writer->unwritten, FORMAT_VERSION, 4);
    return writer;
}

void stream_writer_free(stream_writer *writer)
{
    if (!writer) {
        return;
    }
    for (size_t kind = 0; kind < RECORD_KIND_LIMIT; kind++) {
        ARRAY_FREE(&writer->open_payloads[kind]);
        ARRAY_FREE(&writer->sealed_chunks[kind]);
    }
    ARRAY_FREE(&writer->unwritten);
    ARRAY_FREE(&writer->scratch);
    ZSTD_freeCCtx(writer->compressor);
    free(writer);
}

/* The frames of a deep recursion pack better than a reader allows. zstd skips what is added. */
static void pad(byte_buffer *packed, size_t unpacked_size)
{
    size_t least = unpacked_size / ALLOWANCE_RATIO + 1;
    if (packed->count < least) {
        size_t lack = least - packed->count;
        bytes_write_fixed(packed, ZSTD_MAGIC_SKIPPABLE_START, 4);
        bytes_write_fixed(packed, lack, 4);
        while (lack--) {
            ARRAY_PUSH(packed, 0);
        }
    }
}

/* Compresses into the scratch buffer, if that makes the payload smaller. */
static bool compress(stream_writer *writer, const byte_buffer *payload)
{
    if (payload->count < SMALLEST_TO_COMPRESS || !writer->compressor) {
        return false;
    }
    ARRAY_RESERVE(&writer->scratch, payload->count);
    size_t size = ZSTD_compressCCtx(writer->compressor, writer->scratch.items, payload->count - 1,
                                    payload->items, payload->count, COMPRESSION_LEVEL);
    if (ZSTD_isError(size)) {
        return false;
    }
    writer->scratch.count = size;
    pad(&writer->scratch, payload->count);
    return true;
}

static void seal_chunk(stream_writer *writer, record_kind kind)
{
    byte_buffer *payload = &writer->open_payloads[kind];
    if (payload->count == 0) {
        return;
    }
    bool compressed = compress(writer, payload);
    const byte_buffer *stored = compressed ? &writer->scratch : payload;
    byte_buffer *out = &writer->sealed_chunks[kind];
    size_t header = out->count;
    bytes_write_fixed(out, kind, 2);
    bytes_write_fixed(out, CHUNK_VERSION, 1);
    bytes_write_fixed(out, compressed ? CHUNK_COMPRESSED : 0, 1);
    bytes_write_fixed(out, stored->count, 4);
    bytes_write_fixed(out, codec_checksum(out->items + header, stored->items, stored->count), 4);
    bytes_write_span(out, stored->items, stored->count);
    payload->count = 0;
}

void stream_writer_add(stream_writer *writer, const record *added)
{
    byte_buffer *payload = &writer->open_payloads[added->kind];
    writer->scratch.count = 0;
    codec_encode(added, &writer->scratch);
    bytes_write_uleb(payload, writer->scratch.count);
    bytes_write_span(payload, writer->scratch.items, writer->scratch.count);
    if (payload->count >= CHUNK_TARGET_SIZE) {
        seal_chunk(writer, added->kind);
    }
}

/* Leaves in `bytes` what the file did not take, and returns the cause, or 0. */
static int write_out(int fd, byte_buffer *bytes)
{
    for (size_t done = 0; done < bytes->count;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes->items + done, bytes->count - done));
        if (written < 0) {
            bytes->count -= done;
            memmove(bytes->items, bytes->items + done, bytes->count);
            return errno;
        }
        done += (size_t)written;
    }
    bytes->count = 0;
    return 0;
}

static void queue_chunks(stream_writer *writer, record_kind kind)
{
    seal_chunk(writer, kind);
    byte_buffer *chunks = &writer->sealed_chunks[kind];
    bytes_write_span(&writer->unwritten, chunks->items, chunks->count);
    chunks->count = 0;
}

bool stream_writer_flush(stream_writer *writer)
{
    for (record_kind kind = RECORD_START; kind < RECORD_KIND_LIMIT; kind++) {
        if (kind != RECORD_END) {
            queue_chunks(writer, kind);
        }
    }
    queue_chunks(writer, RECORD_END);
    int cause = writer->failure ? writer->failure : write_out(writer->fd, &writer->unwritten);
    /* Others free space on a shared disk, and so does a failed copy of ours. */
    bool may_pass =
        (cause == ENOSPC || cause == EDQUOT) && writer->unwritten.count <= UNWRITTEN_LIMIT;
    if (cause && !may_pass) {
        writer->failure = cause;
        ARRAY_FREE(&writer->unwritten);
    }
    errno = cause;
    return !cause;
}

bool stream_writer_has_given_up(const stream_writer *writer)
{
    return writer->failure != 0;
}
