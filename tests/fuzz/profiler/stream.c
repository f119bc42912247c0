/* An input is three bytes of choices and then items: a tag, a size in 2 bytes, and that many bytes.
 * Most items are records, which get a chunk with a true checksum. The streams so made are merged
 * and shown. Mutations keep the items whole. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "base/memory.h"
#include "fuzz/profiler/support/mutation.h"
#include "fuzz/profiler/support/showing.h"
#include "report/view.h"
#include "store/codec.h"

enum { CHOICES = 3, ITEM_HEADER = 3, MOST_STREAMS = 4, KIND_BITS = 5, GROWTH = 64 };

/* The low bits of a tag are the kind, where 0 begins another stream. The high ones are these. */
enum { COMPRESSED_RECORD = 5, STORED_PAYLOAD = 6, BARE_BYTES = 7 };

typedef struct {
    unsigned tag;
    const uint8_t *bytes;
    size_t size;
} item;

typedef ARRAY(item) item_list;

static item_list split(const uint8_t *data, size_t size)
{
    item_list items = {0};
    byte_reader input = bytes_reader(data, size);
    bytes_read_span(&input, CHOICES);
    while (!input.failed && input.left >= ITEM_HEADER) {
        item next = {.tag = (unsigned)bytes_read_fixed(&input, 1)};
        next.size = bytes_read_fixed(&input, 2);
        next.size = next.size < input.left ? next.size : input.left;
        next.bytes = bytes_read_span(&input, next.size);
        ARRAY_PUSH(&items, next);
    }
    return items;
}

static void compress(byte_buffer *payload)
{
    byte_buffer packed = {0};
    ARRAY_RESERVE(&packed, ZSTD_compressBound(payload->count));
    packed.count = ZSTD_compress(packed.items, packed.capacity, payload->items, payload->count, 1);
    ARRAY_FREE(payload);
    *payload = packed;
}

static void add_chunk(byte_buffer *stream, item source)
{
    unsigned form = source.tag >> KIND_BITS;
    byte_buffer payload = {0};
    if (form < STORED_PAYLOAD) {
        bytes_write_uleb(&payload, source.size);
    }
    bytes_write_span(&payload, source.bytes, source.size);
    if (form == COMPRESSED_RECORD) {
        compress(&payload);
    }
    if (form != BARE_BYTES) {
        size_t header = stream->count;
        bytes_write_fixed(stream, source.tag % (1 << KIND_BITS), 2);
        bytes_write_fixed(stream, CHUNK_VERSION, 1);
        bytes_write_fixed(stream, form >= COMPRESSED_RECORD ? CHUNK_COMPRESSED : 0, 1);
        bytes_write_fixed(stream, payload.count, 4);
        bytes_write_fixed(stream,
                          codec_checksum(stream->items + header, payload.items, payload.count), 4);
    }
    bytes_write_span(stream, payload.items, payload.count);
    ARRAY_FREE(&payload);
}

static void write_streams(item_list items)
{
    size_t next = 0;
    for (unsigned number = 0; number < MOST_STREAMS; number++, next++) {
        char *path = text_format("experiment/nodes/node/0000000000000001-1.rank-%u.stream", number);
        byte_buffer stream = {0};
        bytes_write_span(&stream, STREAM_MAGIC "\1\0\0\0", STREAM_HEADER_SIZE);
        for (; next < items.count && items.items[next].tag != 0; next++) {
            add_chunk(&stream, items.items[next]);
        }
        if (next <= items.count) {
            write_input(path, stream.items, stream.count);
        } else {
            unlink(path);
        }
        ARRAY_FREE(&stream);
        free(path);
    }
}

static char *choose_command(unsigned choice, unsigned detail)
{
    static const char *const OTHERS[] = {
        "report experiment",
        "report experiment --by thread",
        "report experiment --view machine",
        "explain experiment",
        "compare experiment marked",
        "report experiment --callers MPI_Allreduce",
        "report experiment --view loops --sort total",
        "report experiment --view lines --sort cycles",
        "report experiment --view tree --top 0",
        "report experiment --rank 1 --from 0.1 --to 0.9",
    };
    size_t views = 1;
    while (VIEWS[views]) {
        views++;
    }
    choice %= views + COUNT_OF(OTHERS);
    return choice < views ? text_format("report experiment --view %s --by %s", VIEWS[choice]->name,
                                        GROUP_LEVEL_NAMES[detail % LEVEL_COUNT])
                          : text_copy(OTHERS[choice - views]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < CHOICES) {
        return 0;
    }
    item_list items = split(data, size);
    write_streams(items);
    char *line = choose_command(data[0], data[1]);
    show_checked(line, data[2]);
    free(line);
    ARRAY_FREE(&items);
    return 0;
}

/* Puts a power of two, or a neighbour of one, in place of the number at some byte. */
static void replace_number(item old, uint64_t *seed, byte_buffer *changed)
{
    size_t at = below(seed, old.size);
    byte_reader rest = bytes_reader(old.bytes + at, old.size - at);
    bytes_read_uleb(&rest);
    bytes_write_span(changed, old.bytes, at);
    size_t bits = below(seed, 65);
    bytes_write_uleb(changed, (bits < 64 ? UINT64_C(1) << bits : 0) + below(seed, 4) - 2);
    bytes_write_span(changed, rest.next, rest.failed ? 0 : rest.left);
}

static void change_item(item_list *items, uint64_t *seed, byte_buffer *changed)
{
    size_t index = below(seed, items->count);
    item *chosen = &items->items[index];
    item other = items->items[below(seed, items->count)];
    size_t way = below(seed, 12);
    if (way == 0) {
        memmove(chosen, chosen + 1, (--items->count - index) * sizeof *chosen);
    } else if (way == 1) {
        ARRAY_PUSH(items, other);
        memmove(items->items + index + 1, items->items + index,
                (items->count - index - 1) * sizeof other);
        items->items[index] = other;
    } else if (way == 2) {
        chosen->tag = (unsigned)below(seed, UINT8_MAX + 1);
    } else {
        if (way < 7) {
            replace_number(*chosen, seed, changed);
        } else {
            ARRAY_RESERVE(changed, chosen->size + GROWTH);
            bytes_write_span(changed, chosen->bytes, chosen->size);
            changed->count = LLVMFuzzerMutate(changed->items, chosen->size, chosen->size + GROWTH);
        }
        *chosen = (item){chosen->tag, changed->items, changed->count};
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    uint64_t state = seed;
    item_list items = split(data, size);
    if (items.count == 0) {
        return LLVMFuzzerMutate(data, size, room);
    }
    if (below(&state, 4) == 0) {
        data[below(&state, CHOICES)] = (uint8_t)below(&state, UINT8_MAX + 1);
    }
    byte_buffer changed = {0};
    change_item(&items, &state, &changed);
    byte_buffer joined = {0};
    bytes_write_span(&joined, data, CHOICES);
    for (size_t i = 0; i < items.count; i++) {
        bytes_write_fixed(&joined, items.items[i].tag, 1);
        bytes_write_fixed(&joined, items.items[i].size, 2);
        bytes_write_span(&joined, items.items[i].bytes, items.items[i].size);
    }
    size = joined.count < room ? joined.count : room;
    memcpy(data, joined.items, size);
    ARRAY_FREE(&joined);
    ARRAY_FREE(&changed);
    ARRAY_FREE(&items);
    return size;
}
