#include "binary/eh_frame.h"

#include <dwarf.h>

#include "binary/range_map.h"

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70, PRIMARY_OPCODE_MASK = 0xc0 };

typedef struct {
    byte_reader bytes;
    elf_address address;
    size_t word_size;
} frame_section;

/* What a CIE says about the layout of its descriptions. */
typedef struct {
    size_t offset;
    bool is_valid;
    bool has_augmentation_data;
    bool is_signal_frame;
    uint8_t address_encoding;
} common_entry;

uint64_t eh_frame_read_value(byte_reader *reader, uint8_t encoding, size_t word_size)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return bytes_read_fixed(reader, word_size);
    case DW_EH_PE_uleb128:
        return bytes_read_uleb(reader);
    case DW_EH_PE_sleb128:
        return (uint64_t)bytes_read_sleb(reader);
    case DW_EH_PE_udata2:
        return bytes_read_fixed(reader, 2);
    case DW_EH_PE_sdata2:
        return (uint64_t)bytes_read_fixed_signed(reader, 2);
    case DW_EH_PE_udata4:
        return bytes_read_fixed(reader, 4);
    case DW_EH_PE_sdata4:
        return (uint64_t)bytes_read_fixed_signed(reader, 4);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return bytes_read_fixed(reader, 8);
    default:
        reader->failed = true;
        return 0;
    }
}

static elf_address read_address(const frame_section *section, byte_reader *reader, uint8_t encoding)
{
    if (reader->failed) {
        return 0;
    }
    elf_address here = section->address + (size_t)(reader->next - section->bytes.next);
    uint64_t value = eh_frame_read_value(reader, encoding, section->word_size);
    uint8_t base = encoding & BASE_MASK;
    reader->failed |= base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel;
    value += base == DW_EH_PE_pcrel ? here : 0;
    return section->word_size == 4 ? (uint32_t)value : value;
}

/* The content of the next record. Failed at the end of the section. */
static byte_reader read_record(byte_reader *reader)
{
    uint64_t length = bytes_read_fixed(reader, 4);
    length = length == UINT32_MAX ? bytes_read_fixed(reader, 8) : length;
    const uint8_t *content = bytes_read_span(reader, length);
    return content && length > 0 ? bytes_reader(content, length) : (byte_reader){.failed = true};
}

static common_entry read_common_entry(const frame_section *section, size_t offset)
{
    byte_reader rest = section->bytes;
    bytes_read_span(&rest, offset);
    byte_reader reader = read_record(&rest);
    uint64_t id = bytes_read_fixed(&reader, 4);
    uint64_t version = bytes_read_fixed(&reader, 1);
    const char *augmentation = bytes_read_text(&reader);
    common_entry entry = {.offset = offset, .has_augmentation_data = augmentation[0] == 'z'};
    bytes_read_span(&reader, version >= 4 ? 2 : 0); /* address and segment sizes */
    bytes_read_uleb(&reader);                       /* code alignment */
    bytes_read_sleb(&reader);                       /* data alignment */
    (void)(version == 1 ? bytes_read_fixed(&reader, 1) : bytes_read_uleb(&reader));
    for (const char *letter = augmentation; *letter && !reader.failed; letter++) {
        if (*letter == 'z') {
            bytes_read_uleb(&reader);
        } else if (*letter == 'R') {
            entry.address_encoding = (uint8_t)bytes_read_fixed(&reader, 1);
        } else if (*letter == 'L') {
            bytes_read_span(&reader, 1);
        } else if (*letter == 'P') {
            uint8_t encoding = (uint8_t)bytes_read_fixed(&reader, 1);
            eh_frame_read_value(&reader, encoding, section->word_size);
        } else if (*letter == 'S') {
            entry.is_signal_frame = true;
        } else {
            break;
        }
    }
    entry.is_valid = id == 0 && !reader.failed;
    return entry;
}

/* A rule that comes before any advance holds at the first instruction. */
static bool opens_with_frame_rule(byte_reader rules)
{
    uint64_t opcode = bytes_read_fixed(&rules, 1);
    if (opcode == DW_CFA_def_cfa) {
        bytes_read_uleb(&rules);
    }
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset) {
        return bytes_read_uleb(&rules) > sizeof(elf_address); /* more than a return address */
    }
    return opcode == DW_CFA_def_cfa_register || opcode == DW_CFA_def_cfa_expression ||
           opcode == DW_CFA_expression || (opcode & PRIMARY_OPCODE_MASK) == DW_CFA_offset;
}

static bool read_description(const frame_section *section, const common_entry *common,
                             byte_reader reader, frame_description *description)
{
    elf_address start = read_address(section, &reader, common->address_encoding);
    uint64_t size = eh_frame_read_value(&reader, common->address_encoding, section->word_size);
    if (common->has_augmentation_data) {
        bytes_read_span(&reader, bytes_read_uleb(&reader));
    }
    *description = (frame_description){.range = {start, start + size},
                                       .starts_in_frame = !common->is_signal_frame &&
                                                          opens_with_frame_rule(reader)};
    return common->is_valid && !reader.failed && start + size > start;
}

byte_reader eh_frame_locate(const elf_file *file, elf_address *address)
{
    const elf_section *section = elf_file_section(file, ".eh_frame");
    if (section && section->content.left > 0) {
        *address = section->address;
        return section->content;
    }
    *address = 0;
    const elf_segment *segment = elf_file_segment(file, PT_GNU_EH_FRAME);
    if (!segment) {
        return (byte_reader){.failed = true};
    }
    frame_section header = {elf_file_bytes_at(file, segment->address), segment->address,
                            file->word_size};
    byte_reader reader = header.bytes;
    const uint8_t *fields = bytes_read_span(&reader, 4);
    if (!fields || fields[0] != 1) {
        return (byte_reader){.failed = true};
    }
    *address = read_address(&header, &reader, fields[1]);
    return reader.failed ? (byte_reader){.failed = true} : elf_file_bytes_at(file, *address);
}

void eh_frame_read(const elf_file *file, frame_descriptions *descriptions)
{
    frame_section section = {.word_size = file->word_size};
    section.bytes = eh_frame_locate(file, &section.address);
    common_entry common = {.offset = SIZE_MAX};
    elf_address previous = 0;
    byte_reader rest = section.bytes;
    for (byte_reader record; !(record = read_record(&rest)).failed;) {
        size_t offset = (size_t)(record.next - section.bytes.next);
        uint64_t distance = bytes_read_fixed(&record, 4);
        if (distance == 0 || distance > offset) {
            continue;
        }
        if (common.offset != offset - distance) {
            common = read_common_entry(&section, offset - distance);
            previous = 0;
        }
        frame_description description;
        if (read_description(&section, &common, record, &description) &&
            elf_file_code_at(file, description.range.start)) {
            description.previous = previous;
            previous = description.range.start;
            ARRAY_PUSH(descriptions, description);
        }
    }
    ADDRESSES_SORT(descriptions);
}
