#include "unwind/cfi_index.h"

#include <dwarf.h>
#include <string.h>

#include "base/memory.h"
#include "binary/eh_frame.h"

enum { ROW_LIMIT = 1 << 20 };

/* As in .eh_frame_hdr: each field is a distance from a base. */
typedef struct {
    int32_t start;
    int32_t record;
} table_row;

typedef struct {
    cfi_section section;
    bool is_indexed;
    const uint8_t *rows; /* by start; perhaps unaligned */
    size_t row_count;
    elf_address start_base;
    uint64_t record_base; /* gives an offset in the section */
    ARRAY(table_row) own_rows;
} section_index;

struct cfi_index {
    const elf_file *file;
    section_index sections[2];
};

static void adopt_linker_table(const elf_file *file, section_index *index)
{
    const elf_segment *segment = elf_file_segment(file, PT_GNU_EH_FRAME);
    if (!segment) {
        return;
    }
    byte_reader reader = elf_file_bytes_at(file, segment->address);
    const uint8_t *fields = bytes_read_span(&reader, 4);
    if (!fields || fields[0] != 1 || fields[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
        return;
    }
    eh_frame_read_value(&reader, fields[1], file->word_size);
    uint64_t count = eh_frame_read_value(&reader, fields[2], file->word_size);
    if (!reader.failed && count > 0 && count <= reader.left / sizeof(table_row)) {
        index->is_indexed = true;
        index->rows = reader.next;
        index->row_count = count;
        index->start_base = segment->address;
        index->record_base = segment->address - index->section.address;
    }
}

static int compare_rows(const void *a, const void *b)
{
    return COMPARE(((const table_row *)a)->start, ((const table_row *)b)->start);
}

static void build_table(const elf_file *file, section_index *index)
{
    index->is_indexed = true;
    index->start_base = file->code.count > 0 ? file->code.items[0].start : 0;
    uint64_t next = 0;
    for (uint64_t offset = 0; offset <= INT32_MAX && index->own_rows.count < ROW_LIMIT &&
                              cfi_entry_skip(&index->section, &next);
         offset = next) {
        cfi_entry entry;
        /* The descriptions of discarded functions stay in .debug_frame, at address 0. */
        if (cfi_entry_read(&index->section, offset, &entry) &&
            elf_file_code_at(file, entry.range.start) &&
            entry.range.start - index->start_base <= INT32_MAX) {
            table_row row = {(int32_t)(entry.range.start - index->start_base), (int32_t)offset};
            ARRAY_PUSH(&index->own_rows, row);
        }
    }
    ARRAY_SORT(&index->own_rows, compare_rows);
    index->rows = (const uint8_t *)index->own_rows.items;
    index->row_count = index->own_rows.count;
}

cfi_index *cfi_index_new(const elf_file *file)
{
    cfi_index *index = memory_new(1, sizeof *index);
    index->file = file;
    cfi_section *eh_frame = &index->sections[0].section;
    eh_frame->bytes = eh_frame_locate(file, &eh_frame->address);
    adopt_linker_table(file, &index->sections[0]);
    const elf_section *debug_frame = elf_file_section(file, ".debug_frame");
    if (debug_frame && !(debug_frame->flags & SHF_COMPRESSED)) {
        index->sections[1].section =
            (cfi_section){.bytes = debug_frame->content, .is_debug_frame = true};
    }
    return index;
}

void cfi_index_free(cfi_index *index)
{
    for (size_t i = 0; index && i < COUNT_OF(index->sections); i++) {
        ARRAY_FREE(&index->sections[i].own_rows);
    }
    free(index);
}

static table_row row_at(const section_index *index, size_t number)
{
    table_row row;
    memcpy(&row, index->rows + number * sizeof row, sizeof row);
    return row;
}

static size_t rows_up_to(const section_index *index, elf_address address)
{
    size_t low = 0;
    for (size_t high = index->row_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (row_at(index, middle).start <= (int64_t)(address - index->start_base)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool find_in(const section_index *index, elf_address address, cfi_entry *entry)
{
    size_t low = rows_up_to(index, address);
    return low > 0 &&
           cfi_entry_read(&index->section,
                          index->record_base + (uint64_t)row_at(index, low - 1).record, entry) &&
           address >= entry->range.start && address < entry->range.end;
}

bool cfi_index_find(cfi_index *index, elf_address address, cfi_entry *entry)
{
    for (size_t i = 0; i < COUNT_OF(index->sections); i++) {
        if (!index->sections[i].is_indexed) {
            build_table(index->file, &index->sections[i]);
        }
        if (find_in(&index->sections[i], address, entry)) {
            return true;
        }
    }
    return false;
}

void cfi_index_narrow(const cfi_index *index, elf_address address, elf_range *range)
{
    for (size_t i = 0; i < COUNT_OF(index->sections); i++) {
        const section_index *section = &index->sections[i];
        size_t after = rows_up_to(section, address);
        if (after > 0) {
            elf_address start = section->start_base + (uint64_t)row_at(section, after - 1).start;
            range->start = start > range->start ? start : range->start;
        }
        if (after < section->row_count) {
            elf_address end = section->start_base + (uint64_t)row_at(section, after).start;
            range->end = end < range->end ? end : range->end;
        }
    }
}
