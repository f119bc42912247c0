#include "store/stream_writer.h"

#include <errno.h>
#include <zstd.h>

#include "base/file.h"
#include "base/memory.h"
#include "store/codec.h"

enum {
    CHUNK_TARGET_SIZE = 1 << 20,
    SMALLEST_TO_COMPRESS = 128,
    COMPRESSION_LEVEL = 1,
};

struct stream_writer {
    int fd;
    int failure; /* errno of the write that failed, or 0 */
    bool has_header;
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
    ARRAY_FREE(&writer->scratch);
    ZSTD_freeCCtx(writer->compressor);
    free(writer);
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
    writer->scratch.count = ZSTD_isError(size) ? 0 : size;
    return writer->scratch.count > 0;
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

bool stream_writer_flush(stream_writer *writer)
{
    byte_buffer out = {0};
    if (!writer->has_header) {
        writer->has_header = true;
        bytes_write_span(&out, STREAM_MAGIC, STREAM_MAGIC_SIZE);
        bytes_write_fixed(&out, FORMAT_VERSION, 4);
    }
    for (record_kind kind = RECORD_START; kind < RECORD_KIND_LIMIT; kind++) {
        seal_chunk(writer, kind);
        byte_buffer *chunks = &writer->sealed_chunks[kind];
        bytes_write_span(&out, chunks->items, chunks->count);
        chunks->count = 0;
    }
    if (!writer->failure && !file_write_all(writer->fd, out.items, out.count)) {
        writer->failure = errno;
    }
    ARRAY_FREE(&out);
    errno = writer->failure;
    return !writer->failure;
}
