#include "binary/function_index.h"

#include "base/memory.h"
#include "binary/cold_parts.h"
#include "binary/gaps.h"

typedef struct {
    binary_function function;
    range_list ranges;
} function_record;

/* The functions of one gap between pieces. */
typedef struct {
    range_list ranges;
    binary_function *functions; /* one for each range */
} split_gap;

struct function_index {
    const elf_file *file;
    const symbol_table *symbols;
    const plt_table *plt;
    piece_list pieces;
    function_record *records; /* one for each piece; filled on demand, and never for a cold part */
    ARRAY(split_gap) gaps;
    index_map gap_by_start;
    gap_pointers pointers;
    bool has_pointers;
    text_pool stub_names;
};

function_index *function_index_new(const elf_file *file, symbol_table *symbols,
                                   const plt_table *plt, const described_ranges *described)
{
    function_index *index = memory_new(1, sizeof *index);
    *index = (function_index){.file = file, .symbols = symbols, .plt = plt};
    pieces_collect(&index->pieces, file, symbols, plt, described);
    cold_parts_link(&index->pieces, symbols, plt);
    index->records = memory_new(index->pieces.count, sizeof *index->records);
    return index;
}

void function_index_free(function_index *index)
{
    if (!index) {
        return;
    }
    for (size_t i = 0; i < index->pieces.count; i++) {
        free(index->records[i].ranges.items);
    }
    for (size_t i = 0; i < index->gaps.count; i++) {
        ARRAY_FREE(&index->gaps.items[i].ranges);
        free(index->gaps.items[i].functions);
    }
    free(index->records);
    ARRAY_FREE(&index->pieces);
    ARRAY_FREE(&index->gaps);
    ARRAY_FREE(&index->pointers.slots);
    ARRAY_FREE(&index->pointers.targets);
    index_map_free(&index->gap_by_start);
    text_pool_free(&index->stub_names);
    free(index);
}

static const char *symbol_of_piece(function_index *index, const piece *head)
{
    const plt_stub *stub = plt_table_stub_at(index->plt, head->range.start);
    if (stub && stub->target) {
        return text_pool_take(&index->stub_names, text_format("%s@plt", stub->target));
    }
    if (stub && stub->is_header) {
        return ".plt";
    }
    return head->symbol ? head->symbol->name : NULL;
}

static const binary_function *function_of_piece(function_index *index, uint32_t number)
{
    uint32_t parent = cold_parts_parent(&index->pieces, index->file, number);
    number = parent != NO_INDEX ? parent : number;
    function_record *record = &index->records[number];
    if (record->ranges.count > 0) {
        return &record->function;
    }
    const piece *pieces = index->pieces.items;
    ARRAY_PUSH(&record->ranges, pieces[number].range);
    for (uint32_t part = pieces[number].first_part; part != NO_INDEX;
         part = pieces[part].next_part) {
        if (cold_parts_parent(&index->pieces, index->file, part) == number) {
            ARRAY_PUSH(&record->ranges, pieces[part].range);
        }
    }
    ADDRESSES_SORT(&record->ranges);
    record->function = (binary_function){.entry = pieces[number].range.start,
                                         .ranges = record->ranges.items,
                                         .range_count = record->ranges.count,
                                         .symbol = symbol_of_piece(index, &pieces[number])};
    return &record->function;
}

static void add_pointer(function_index *index, elf_address slot, elf_address value)
{
    if (elf_file_code_at(index->file, value) && pieces_find(&index->pieces, value) == NO_INDEX) {
        ARRAY_PUSH(&index->pointers.slots, (code_pointer){slot, value});
        ARRAY_PUSH(&index->pointers.targets, value);
    }
}

/* At a fixed address pointers have no relocations, so any word of writable data may be one. */
static void collect_fixed_pointers(function_index *index)
{
    const elf_file *file = index->file;
    size_t budget = file->size; /* segments of a damaged file may overlap */
    for (size_t i = 0; i < file->segments.count; i++) {
        const elf_segment *segment = &file->segments.items[i];
        byte_reader data = elf_file_bytes_at(file, segment->address);
        if (segment->type != PT_LOAD || !(segment->flags & PF_W) || data.left > budget) {
            continue;
        }
        budget -= data.left;
        size_t skipped = -segment->address % file->word_size;
        bytes_read_span(&data, skipped);
        for (elf_address slot = segment->address + skipped; !data.failed; slot += file->word_size) {
            add_pointer(index, slot, bytes_read_fixed(&data, file->word_size));
        }
    }
}

static void collect_pointers(function_index *index)
{
    relocation_list data = {0};
    relocations_read_data(index->file, &data);
    for (size_t i = 0; i < data.count; i++) {
        if (data.items[i].kind == RELOCATION_RELATIVE) {
            add_pointer(index, data.items[i].address, data.items[i].value);
        }
    }
    ARRAY_FREE(&data);
    if (index->file->type == ET_EXEC) {
        collect_fixed_pointers(index);
    }
    ADDRESSES_SORT(&index->pointers.slots);
    ADDRESSES_SORT(&index->pointers.targets);
    index->has_pointers = true;
}

/* The part of `code` around `address`, which no piece holds, from one piece to the next. */
static elf_range gap_around(const function_index *index, elf_range code, elf_address address)
{
    const piece_list *pieces = &index->pieces;
    size_t after = ADDRESSES_UP_TO(pieces, address);
    if (after > 0 && pieces->items[after - 1].range.end > code.start) {
        code.start = pieces->items[after - 1].range.end;
    }
    if (after < pieces->count && pieces->items[after].range.start < code.end) {
        code.end = pieces->items[after].range.start;
    }
    return code;
}

static split_gap functions_of_gap(function_index *index, elf_range range)
{
    uint32_t known = index_map_get(&index->gap_by_start, range.start, 0);
    if (known != NO_INDEX) {
        return index->gaps.items[known];
    }
    split_gap gap = {0};
    if (gap_has_code(index->file, range)) {
        if (!index->has_pointers) {
            collect_pointers(index);
        }
        gap_split(index->file, index->symbols, &index->pointers, range, &gap.ranges);
        gap.functions = memory_new(gap.ranges.count, sizeof *gap.functions);
    }
    for (size_t i = 0; i < gap.ranges.count; i++) {
        const elf_range *found = &gap.ranges.items[i];
        const code_symbol *symbol = symbol_table_at(index->symbols, found->start);
        gap.functions[i] = (binary_function){found->start, found, 1, symbol ? symbol->name : NULL};
    }
    index_map_put(&index->gap_by_start, range.start, 0, (uint32_t)index->gaps.count);
    ARRAY_PUSH(&index->gaps, gap);
    return gap;
}

const binary_function *function_index_at(function_index *index, elf_address address)
{
    uint32_t number = pieces_find(&index->pieces, address);
    if (number != NO_INDEX) {
        return function_of_piece(index, number);
    }
    const elf_range *code = elf_file_code_at(index->file, address);
    if (!code) {
        return NULL;
    }
    split_gap gap = functions_of_gap(index, gap_around(index, *code, address));
    size_t after = ADDRESSES_UP_TO(&gap.ranges, address);
    return after > 0 && address < gap.ranges.items[after - 1].end ? &gap.functions[after - 1]
                                                                  : NULL;
}

static const binary_function *first_function_in(function_index *index, elf_range code,
                                                elf_address address)
{
    while (address < code.end) {
        uint32_t number = pieces_find(&index->pieces, address);
        if (number != NO_INDEX) {
            elf_range range = index->pieces.items[number].range;
            if (range.start == address &&
                cold_parts_parent(&index->pieces, index->file, number) == NO_INDEX) {
                return function_of_piece(index, number);
            }
            address = range.end;
            continue;
        }
        elf_range range = gap_around(index, code, address);
        split_gap gap = functions_of_gap(index, range);
        size_t below = address > 0 ? ADDRESSES_UP_TO(&gap.ranges, address - 1) : 0;
        if (below < gap.ranges.count) {
            return &gap.functions[below];
        }
        address = range.end;
    }
    return NULL;
}

const binary_function *function_index_from(function_index *index, elf_address address)
{
    const binary_function *found = NULL;
    size_t after = ADDRESSES_UP_TO(&index->file->code, address);
    for (size_t i = after > 0 ? after - 1 : 0; !found && i < index->file->code.count; i++) {
        elf_range code = index->file->code.items[i];
        found = first_function_in(index, code, address > code.start ? address : code.start);
    }
    return found;
}
