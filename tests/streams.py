"""Takes a stream apart as docs/format.md describes it, with none of the product's code."""
import ctypes
import struct

STREAM_HEADER = 12
CHUNK_HEADER = struct.Struct("<HBBII")


def only_stream(experiment):
    (path,) = experiment.path.glob("nodes/*/*.stream")
    return path


def checksum(header, payload):
    xxh64 = ctypes.CDLL("libxxhash.so.0").XXH64
    xxh64.restype = ctypes.c_uint64
    seed = int.from_bytes(header[:8], "little")
    return xxh64(payload, ctypes.c_size_t(len(payload)), ctypes.c_uint64(seed)) & 0xffffffff


def decompress(payload):
    zstd = ctypes.CDLL("libzstd.so.1")
    room = ctypes.create_string_buffer(zstd.ZSTD_getFrameContentSize(payload, len(payload)))
    assert zstd.ZSTD_decompress(room, len(room), payload, len(payload)) == len(room)
    return room.raw


def chunks(content):
    """Each chunk's kind and unpacked payload."""
    assert content[:STREAM_HEADER] == b"LOOPSCOP\1\0\0\0"
    position = STREAM_HEADER
    while position < len(content):
        kind, _, flags, size, stored_sum = CHUNK_HEADER.unpack_from(content, position)
        payload = content[position + CHUNK_HEADER.size:][:size]
        assert stored_sum == checksum(content[position:position + 8], payload)
        yield kind, decompress(payload) if flags & 1 else payload
        position += CHUNK_HEADER.size + size


def make_chunk(kind, payload, version=1):
    header = CHUNK_HEADER.pack(kind, version, 0, len(payload), 0)
    return CHUNK_HEADER.pack(kind, version, 0, len(payload), checksum(header, payload)) + payload
