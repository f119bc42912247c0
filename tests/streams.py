"""Takes a stream apart as docs/format.md describes it, with none of the product's code."""
import ctypes
import io
import itertools
import struct

STREAM_HEADER = 12
USAGE = 8
CHUNK_HEADER = struct.Struct("<HBBII")


def only_stream(experiment):
    (path,) = experiment.path.glob("nodes/*/*.stream")
    return path


def uleb(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + uleb(number >> 7)


def xxh64(data, seed):
    function = ctypes.CDLL("libxxhash.so.0").XXH64
    function.restype = ctypes.c_uint64
    return function(data, ctypes.c_size_t(len(data)), ctypes.c_uint64(seed))


def checksum(header, payload):
    return xxh64(payload, int.from_bytes(header[:8], "little")) & 0xffffffff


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


def chunk_ends(content):
    position = STREAM_HEADER
    while position < len(content):
        position += CHUNK_HEADER.size + CHUNK_HEADER.unpack_from(content, position)[3]
        yield position


def read_number(payload):
    value = 0
    for shift in itertools.count(0, 7):
        (byte,) = payload.read(1)
        value |= (byte & 0x7f) << shift
        if byte < 0x80:
            return value


def samples_in(kind, payload):
    """The number of samples in one chunk."""
    records, samples = io.BytesIO(payload), 0
    while kind == USAGE and records.tell() < len(payload):
        fields = io.BytesIO(records.read(read_number(records)))
        for _ in ("thread", "CPU time", "preempted time", "migrations"):
            read_number(fields)
        while fields.read(1) != b"\0":
            pass
        frames_and_counts = [read_number(fields) for _ in range(2 * read_number(fields))]
        samples += sum(frames_and_counts[1::2])
    return samples


def make_chunk(kind, payload, version=1, flags=0):
    fields = kind, version, flags, len(payload)
    return CHUNK_HEADER.pack(*fields, checksum(CHUNK_HEADER.pack(*fields, 0), payload)) + payload


def packed_chunk(kind, payload):
    room = ctypes.create_string_buffer(len(payload) + 1024)
    size = ctypes.CDLL("libzstd.so.1").ZSTD_compress(
        room, ctypes.c_size_t(len(room)), payload, ctypes.c_size_t(len(payload)), 3)
    return make_chunk(kind, room.raw[:size], flags=1)
