#include "binary/pieces.h"

#include "binary/eh_frame.h"

/* Adds ranges, which come by address, to the pieces from more trusted sources. */
typedef struct {
    const elf_file *file;
    piece_list older;
    size_t next_older;
    piece_list *merged;
} piece_merge;

static piece_merge merge_start(const elf_file *file, piece_list *pieces)
{
    piece_merge merge = {.file = file, .older = *pieces, .merged = pieces};
    *pieces = (piece_list){0};
    return merge;
}

static void merge_older_up_to(piece_merge *merge, elf_address address)
{
    while (merge->next_older < merge->older.count &&
           merge->older.items[merge->next_older].range.start <= address) {
        ARRAY_PUSH(merge->merged, merge->older.items[merge->next_older]);
        merge->next_older++;
    }
}

/* A range that starts with a piece may lengthen it. One that starts inside a piece, such as a
 * second entry point, adds only what sticks out, so that no loop is cut in two. */
static void merge_range(piece_merge *merge, elf_address start, uint64_t size)
{
    const elf_range *code = elf_file_code_at(merge->file, start);
    if (!code) {
        return;
    }
    elf_range range = {start, size < code->end - start ? start + size : code->end};
    merge_older_up_to(merge, start);
    if (merge->next_older < merge->older.count) {
        elf_address limit = merge->older.items[merge->next_older].range.start;
        range.end = range.end < limit ? range.end : limit;
    }
    piece *last = merge->merged->count > 0 ? ARRAY_LAST(merge->merged) : NULL;
    if (last && last->range.start == start) {
        last->range.end = range.end > last->range.end ? range.end : last->range.end;
        return;
    }
    if (last && last->range.end > start) {
        range.start = last->range.end;
    }
    if (range.start < range.end) {
        ARRAY_PUSH(merge->merged, (piece){.range = range,
                                          .previous_frame = NO_INDEX,
                                          .parent = NO_INDEX,
                                          .first_part = NO_INDEX,
                                          .next_part = NO_INDEX});
    }
}

static void merge_finish(piece_merge *merge)
{
    merge_older_up_to(merge, UINT64_MAX);
    ARRAY_FREE(&merge->older);
}

static void add_stubs(piece_list *pieces, const elf_file *file, const plt_table *plt)
{
    piece_merge merge = merge_start(file, pieces);
    for (size_t i = 0; i < plt->stubs.count; i++) {
        elf_range range = plt->stubs.items[i].range;
        merge_range(&merge, range.start, range.end - range.start);
    }
    merge_finish(&merge);
}

static void add_symbols(piece_list *pieces, const elf_file *file, const symbol_table *table)
{
    piece_merge merge = merge_start(file, pieces);
    for (size_t i = 0; i < table->symbols.count; i++) {
        merge_range(&merge, table->symbols.items[i].address, table->symbols.items[i].size);
    }
    merge_finish(&merge);
}

static void add_described(piece_list *pieces, const elf_file *file,
                          const described_ranges *described)
{
    piece_merge merge = merge_start(file, pieces);
    for (size_t i = 0; i < described->count; i++) {
        elf_range range = described->items[i].range;
        merge_range(&merge, range.start, range.end - range.start);
    }
    merge_finish(&merge);
}

static void add_frames(piece_list *pieces, const elf_file *file)
{
    frame_descriptions frames = {0};
    eh_frame_read(file, &frames);
    piece_merge merge = merge_start(file, pieces);
    for (size_t i = 0; i < frames.count; i++) {
        elf_range range = frames.items[i].range;
        merge_range(&merge, range.start, range.end - range.start);
    }
    merge_finish(&merge);
    for (size_t i = 0; i < frames.count; i++) {
        const frame_description *frame = &frames.items[i];
        uint32_t index = ADDRESSES_FIND(pieces, frame->range.start);
        if (index != NO_INDEX) {
            pieces->items[index].starts_in_frame = frame->starts_in_frame;
            pieces->items[index].previous_frame =
                frame->previous ? ADDRESSES_FIND(pieces, frame->previous) : NO_INDEX;
        }
    }
    ARRAY_FREE(&frames);
}

void pieces_collect(piece_list *pieces, const elf_file *file, const symbol_table *symbols,
                    const plt_table *plt, const described_ranges *described)
{
    add_stubs(pieces, file, plt);
    add_symbols(pieces, file, symbols);
    add_described(pieces, file, described);
    add_frames(pieces, file);
    for (size_t i = 0; i < pieces->count; i++) {
        pieces->items[i].symbol = symbol_table_at(symbols, pieces->items[i].range.start);
    }
    for (size_t i = 0; i < described->count; i++) {
        uint32_t part = ADDRESSES_FIND(pieces, described->items[i].range.start);
        uint32_t parent = ADDRESSES_FIND(pieces, described->items[i].entry);
        if (part != NO_INDEX && part != parent) {
            pieces->items[part].parent = parent;
        }
    }
}

uint32_t pieces_find(const piece_list *pieces, elf_address address)
{
    size_t after = ADDRESSES_UP_TO(pieces, address);
    return after > 0 && address < pieces->items[after - 1].range.end ? (uint32_t)(after - 1)
                                                                     : NO_INDEX;
}
