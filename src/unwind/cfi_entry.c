#include "unwind/cfi_entry.h"

#include <dwarf.h>

#include "binary/eh_frame.h"

enum { BASE_MASK = 0x70, WORD_SIZE = 8, AUGMENTATION_LIMIT = 16 };

typedef struct {
    byte_reader content; /* after the identifier; failed if there is no record */
    uint64_t end;
    bool is_common;
    uint64_t common_offset; /* of a description */
} record;

static record read_record(const cfi_section *section, uint64_t offset)
{
    byte_reader rest = section->bytes;
    bytes_read_span(&rest, offset);
    uint64_t length = bytes_read_fixed(&rest, 4);
    bool is_wide = length == UINT32_MAX;
    length = is_wide ? bytes_read_fixed(&rest, 8) : length;
    uint64_t start = section->bytes.left - rest.left;
    const uint8_t *content = bytes_read_span(&rest, length);
    record found = {.content = bytes_reader(content, content ? length : 0), .end = start + length};
    if (section->is_debug_frame) {
        found.common_offset = bytes_read_fixed(&found.content, is_wide ? 8 : 4);
        found.is_common = found.common_offset == (is_wide ? UINT64_MAX : UINT32_MAX);
    } else {
        uint64_t distance = bytes_read_fixed(&found.content, 4);
        found.common_offset = start - distance;
        found.is_common = distance == 0;
    }
    return found;
}

elf_address cfi_read_address(const cfi_section *section, byte_reader *reader, uint8_t encoding)
{
    if (reader->failed) {
        return 0;
    }
    elf_address here = section->address + (size_t)(reader->next - section->bytes.next);
    uint64_t value = eh_frame_read_value(reader, encoding, WORD_SIZE);
    uint8_t base = encoding & BASE_MASK;
    reader->failed |= base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel;
    return value + (base == DW_EH_PE_pcrel ? here : 0);
}

/* `letters` follow the z. An unknown one hides the meaning of the data after it. */
static bool read_augmentation(const uint8_t *letters, byte_reader *reader, cfi_entry *entry)
{
    uint64_t size = bytes_read_uleb(reader);
    const uint8_t *span = bytes_read_span(reader, size);
    byte_reader data = bytes_reader(span, span ? size : 0);
    for (; *letters; letters++) {
        if (*letters == 'R') {
            entry->address_encoding = (uint8_t)bytes_read_fixed(&data, 1);
        } else if (*letters == 'L') {
            bytes_read_span(&data, 1);
        } else if (*letters == 'P') {
            eh_frame_read_value(&data, (uint8_t)bytes_read_fixed(&data, 1), WORD_SIZE);
        } else if (*letters == 'S') {
            entry->is_signal_frame = true;
        } else if (*letters != 'B' && *letters != 'G') { /* aarch64: the B key; tagged memory */
            return false;
        }
    }
    return !data.failed;
}

static bool read_common(record common, cfi_entry *entry, bool *has_augmentation_data)
{
    byte_reader reader = common.content;
    uint64_t version = bytes_read_fixed(&reader, 1);
    const uint8_t *letters = reader.next;
    for (size_t count = 0; bytes_read_fixed(&reader, 1) != 0; count++) {
        if (count == AUGMENTATION_LIMIT) {
            return false;
        }
    }
    if (reader.failed || !common.is_common || (version != 1 && version != 3 && version != 4)) {
        return false;
    }
    if (version == 4 && bytes_read_fixed(&reader, 2) != WORD_SIZE) { /* and no segment selector */
        return false;
    }
    entry->code_alignment = bytes_read_uleb(&reader);
    entry->data_alignment = (uint64_t)bytes_read_sleb(&reader);
    entry->return_column = version == 1 ? bytes_read_fixed(&reader, 1) : bytes_read_uleb(&reader);
    *has_augmentation_data = letters[0] == 'z';
    if (*has_augmentation_data) {
        reader.failed |= !read_augmentation(letters + 1, &reader, entry);
    } else if (letters[0] != '\0') {
        entry->is_signal_frame = true;
        reader.failed |= letters[0] != 'S' || letters[1] != '\0';
    }
    entry->initial_program = reader;
    return !reader.failed;
}

bool cfi_entry_read(const cfi_section *section, uint64_t offset, cfi_entry *entry)
{
    record own = read_record(section, offset);
    *entry = (cfi_entry){.section = *section};
    bool has_augmentation_data = false;
    if (own.content.failed || own.is_common ||
        !read_common(read_record(section, own.common_offset), entry, &has_augmentation_data)) {
        return false;
    }
    byte_reader reader = own.content;
    elf_address start = cfi_read_address(section, &reader, entry->address_encoding);
    entry->range = (elf_range){
        start, start + eh_frame_read_value(&reader, entry->address_encoding, WORD_SIZE)};
    if (has_augmentation_data) {
        bytes_read_span(&reader, bytes_read_uleb(&reader));
    }
    entry->program = reader;
    return !reader.failed && entry->range.end > start;
}

bool cfi_entry_skip(const cfi_section *section, uint64_t *offset)
{
    record found = read_record(section, *offset);
    *offset = found.end;
    return !found.content.failed;
}

bool cfi_entry_is_blank(const cfi_entry *entry)
{
    for (size_t i = 0; i < entry->program.left; i++) {
        if (entry->program.next[i] != DW_CFA_nop) {
            return false;
        }
    }
    return true;
}
