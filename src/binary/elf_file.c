#include "binary/elf_file.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "binary/range_map.h"

enum {
    SEGMENT_LIMIT = 1024,
    SECTION_LIMIT = 1 << 20,
    DYNAMIC_ENTRY_LIMIT = 1 << 16,
    BUILD_ID_LIMIT = 64,
    STRING_LIMIT = 1 << 16,
};

/* Keeps sums of an address and a size from wrapping. */
#define ADDRESS_LIMIT (UINT64_MAX - ((uint64_t)1 << 20))

typedef struct {
    file_offset offset;
    uint64_t entry_size;
    uint64_t count;
} header_table;

static byte_reader span_at(const elf_file *file, file_offset offset, uint64_t size)
{
    if (offset > file->size || size > file->size - offset) {
        return (byte_reader){.failed = true};
    }
    return bytes_reader((const uint8_t *)file->mapping + offset, size);
}

static byte_reader table_entry(const elf_file *file, header_table table, uint64_t index)
{
    if (table.offset > file->size) {
        return (byte_reader){.failed = true};
    }
    return span_at(file, table.offset + index * table.entry_size, table.entry_size);
}

static bool read_segment(const elf_file *file, byte_reader reader, elf_segment *segment)
{
    size_t word = file->word_size;
    segment->type = (uint32_t)bytes_read_fixed(&reader, 4);
    segment->flags = word == 8 ? (uint32_t)bytes_read_fixed(&reader, 4) : 0;
    segment->offset = bytes_read_fixed(&reader, word);
    segment->address = bytes_read_fixed(&reader, word);
    bytes_read_span(&reader, word);
    segment->size = bytes_read_fixed(&reader, word);
    bytes_read_span(&reader, word);
    segment->flags |= word == 4 ? (uint32_t)bytes_read_fixed(&reader, 4) : 0;
    segment->alignment = bytes_read_fixed(&reader, word);
    if (reader.failed || segment->offset > file->size) {
        return false;
    }
    if (segment->size > file->size - segment->offset) {
        segment->size = file->size - segment->offset;
    }
    return segment->address <= ADDRESS_LIMIT - segment->size;
}

static void read_segments(elf_file *file, header_table table)
{
    for (uint64_t i = 0; i < table.count && i < SEGMENT_LIMIT; i++) {
        elf_segment segment;
        if (read_segment(file, table_entry(file, table, i), &segment)) {
            ARRAY_PUSH(&file->segments, segment);
        }
    }
}

typedef struct {
    elf_section section;
    uint64_t name;
    uint64_t stated_size;
} section_header;

static bool read_section(const elf_file *file, byte_reader reader, section_header *header)
{
    size_t word = file->word_size;
    elf_section *section = &header->section;
    *header = (section_header){.name = bytes_read_fixed(&reader, 4)};
    section->type = (uint32_t)bytes_read_fixed(&reader, 4);
    section->flags = bytes_read_fixed(&reader, word);
    section->address = bytes_read_fixed(&reader, word);
    file_offset offset = bytes_read_fixed(&reader, word);
    header->stated_size = bytes_read_fixed(&reader, word);
    section->link = (uint32_t)bytes_read_fixed(&reader, 4);
    bytes_read_span(&reader, 4);
    section->alignment = bytes_read_fixed(&reader, word);
    if (section->type != SHT_NOBITS && section->type != SHT_NULL) {
        section->content = span_at(file, offset, header->stated_size);
    }
    if (section->address > ADDRESS_LIMIT - section->content.left) {
        section->content = (byte_reader){.failed = true};
    }
    return !reader.failed;
}

static void read_sections(elf_file *file, header_table table, uint64_t names_index)
{
    section_header header;
    if (table.offset == 0 || !read_section(file, table_entry(file, table, 0), &header)) {
        return;
    }
    /* Values too large for the file header are kept in the first section. */
    table.count = table.count ? table.count : header.stated_size;
    names_index = names_index == SHN_XINDEX ? header.section.link : names_index;
    if (table.count > SECTION_LIMIT || names_index >= table.count ||
        !read_section(file, table_entry(file, table, names_index), &header)) {
        return;
    }
    byte_reader names = header.section.content;
    for (uint64_t i = 0; i < table.count; i++) {
        if (!read_section(file, table_entry(file, table, i), &header)) {
            ARRAY_FREE(&file->sections);
            return;
        }
        header.section.name = elf_string_at(names, header.name);
        ARRAY_PUSH(&file->sections, header.section);
    }
}

static void find_code(elf_file *file)
{
    range_map code = {0};
    for (size_t i = 0; i < file->sections.count; i++) {
        const elf_section *section = &file->sections.items[i];
        if ((section->flags & SHF_EXECINSTR) && (section->flags & SHF_ALLOC)) {
            elf_range range = {section->address, section->address + section->content.left};
            range.end = range.start + elf_file_bytes_in(file, range).left;
            range_map_add(&code, range, (uint32_t)i);
        }
    }
    bool has_code_sections = code.count > 0;
    for (size_t i = 0; !has_code_sections && i < file->segments.count; i++) {
        const elf_segment *segment = &file->segments.items[i];
        if (segment->type == PT_LOAD && (segment->flags & PF_X)) {
            range_map_add(&code, (elf_range){segment->address, segment->address + segment->size},
                          (uint32_t)i);
        }
    }
    range_map_finish(&code);
    for (size_t i = 0; i < code.count; i++) {
        ARRAY_PUSH(&file->code, code.items[i].range);
    }
    ARRAY_FREE(&code);
}

static bool read_headers(elf_file *file, const char *name, error *err)
{
    byte_reader reader = bytes_reader(file->mapping, file->size);
    const uint8_t *ident = bytes_read_span(&reader, EI_NIDENT);
    if (!ident || memcmp(ident, ELFMAG, SELFMAG) != 0) {
        return error_set(err, "%s is not an ELF file", name);
    }
    if (ident[EI_DATA] != ELFDATA2LSB ||
        (ident[EI_CLASS] != ELFCLASS32 && ident[EI_CLASS] != ELFCLASS64)) {
        return error_set(err, "%s is not a little-endian ELF file of 32 or 64 bits", name);
    }
    file->word_size = ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    file->type = (uint16_t)bytes_read_fixed(&reader, 2);
    file->machine = (uint16_t)bytes_read_fixed(&reader, 2);
    bytes_read_span(&reader, 4); /* e_version */
    file->entry = bytes_read_fixed(&reader, file->word_size);
    header_table segments = {.offset = bytes_read_fixed(&reader, file->word_size)};
    header_table sections = {.offset = bytes_read_fixed(&reader, file->word_size)};
    bytes_read_span(&reader, 6); /* e_flags, e_ehsize */
    segments.entry_size = bytes_read_fixed(&reader, 2);
    segments.count = bytes_read_fixed(&reader, 2);
    sections.entry_size = bytes_read_fixed(&reader, 2);
    sections.count = bytes_read_fixed(&reader, 2);
    uint64_t names_index = bytes_read_fixed(&reader, 2);
    if (reader.failed) {
        return error_set(err, "%s ends inside its ELF header", name);
    }
    read_segments(file, segments);
    read_sections(file, sections, names_index);
    find_code(file);
    return true;
}

elf_file *elf_file_from_fd(int fd, const char *name, error *err)
{
    struct stat status;
    if (fstat(fd, &status) != 0) {
        error_set_errno(err, "cannot read %s", name);
        return NULL;
    }
    if (!S_ISREG(status.st_mode) || status.st_size == 0) {
        error_set(err, "%s is not an ELF file", name);
        return NULL;
    }
    void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (mapping == MAP_FAILED) {
        error_set_errno(err, "cannot read %s", name);
        return NULL;
    }
    elf_file *file = memory_new(1, sizeof *file);
    *file = (elf_file){.fd = -1, .mapping = mapping, .size = (size_t)status.st_size};
    if (!read_headers(file, name, err)) {
        elf_file_close(file);
        return NULL;
    }
    return file;
}

elf_file *elf_file_open(const char *path, error *err)
{
    int fd = file_open_stored(path);
    if (fd < 0) {
        error_set(err, "cannot open %s: %s", path, file_explain(errno));
        return NULL;
    }
    elf_file *file = elf_file_from_fd(fd, path, err);
    if (!file) {
        close(fd);
        return NULL;
    }
    file->fd = fd;
    return file;
}

void elf_file_close(elf_file *file)
{
    if (!file) {
        return;
    }
    if (file->fd >= 0) {
        close(file->fd);
    }
    munmap(file->mapping, file->size);
    ARRAY_FREE(&file->segments);
    ARRAY_FREE(&file->sections);
    ARRAY_FREE(&file->code);
    free(file);
}

const elf_segment *elf_file_segment(const elf_file *file, uint32_t type)
{
    for (size_t i = 0; i < file->segments.count; i++) {
        if (file->segments.items[i].type == type) {
            return &file->segments.items[i];
        }
    }
    return NULL;
}

const elf_section *elf_file_section(const elf_file *file, const char *name)
{
    for (size_t i = 0; i < file->sections.count; i++) {
        if (text_equal(file->sections.items[i].name, name)) {
            return &file->sections.items[i];
        }
    }
    return NULL;
}

const elf_section *elf_file_section_of_type(const elf_file *file, uint32_t type)
{
    for (size_t i = 0; i < file->sections.count; i++) {
        if (file->sections.items[i].type == type) {
            return &file->sections.items[i];
        }
    }
    return NULL;
}

bool elf_file_address_of(const elf_file *file, file_offset offset, elf_address *address)
{
    for (size_t i = 0; i < file->segments.count; i++) {
        const elf_segment *segment = &file->segments.items[i];
        if (segment->type == PT_LOAD && offset - segment->offset < segment->size) {
            *address = segment->address + (offset - segment->offset);
            return true;
        }
    }
    return false;
}

const elf_segment *elf_file_segment_at(const elf_file *file, elf_address address)
{
    for (size_t i = 0; i < file->segments.count; i++) {
        const elf_segment *segment = &file->segments.items[i];
        if (segment->type == PT_LOAD && address - segment->address < segment->size) {
            return segment;
        }
    }
    return NULL;
}

byte_reader elf_file_bytes_at(const elf_file *file, elf_address address)
{
    const elf_segment *segment = elf_file_segment_at(file, address);
    if (!segment) {
        return (byte_reader){.failed = true};
    }
    uint64_t skipped = address - segment->address;
    return span_at(file, segment->offset + skipped, segment->size - skipped);
}

byte_reader elf_file_bytes_in(const elf_file *file, elf_range range)
{
    byte_reader bytes = elf_file_bytes_at(file, range.start);
    uint64_t size = range.end > range.start ? range.end - range.start : 0;
    bytes.left = bytes.left < size ? bytes.left : size;
    return bytes;
}

const elf_range *elf_file_code_at(const elf_file *file, elf_address address)
{
    size_t after = ADDRESSES_UP_TO(&file->code, address);
    return after > 0 && address < file->code.items[after - 1].end ? &file->code.items[after - 1]
                                                                  : NULL;
}

uint64_t elf_file_dynamic(const elf_file *file, uint64_t tag)
{
    const elf_segment *segment = elf_file_segment(file, PT_DYNAMIC);
    if (!segment) {
        return 0;
    }
    byte_reader reader = span_at(file, segment->offset, segment->size);
    for (size_t i = 0; i < DYNAMIC_ENTRY_LIMIT; i++) {
        uint64_t found = bytes_read_fixed(&reader, file->word_size);
        uint64_t value = bytes_read_fixed(&reader, file->word_size);
        if (found == DT_NULL) {
            break;
        }
        if (found == tag) {
            return value;
        }
    }
    return 0;
}

static char *build_id_in_notes(byte_reader notes, uint64_t stated_alignment)
{
    size_t alignment = stated_alignment == 8 ? 8 : 4;
    size_t total = notes.left;
    while (notes.left > 0 && !notes.failed) {
        uint64_t owner_size = bytes_read_fixed(&notes, 4);
        uint64_t size = bytes_read_fixed(&notes, 4);
        uint64_t type = bytes_read_fixed(&notes, 4);
        const uint8_t *owner = bytes_read_span(&notes, owner_size);
        bytes_read_span(&notes, (notes.left - total) % alignment);
        const uint8_t *content = bytes_read_span(&notes, size);
        if (!notes.failed && type == NT_GNU_BUILD_ID && owner_size == sizeof ELF_NOTE_GNU &&
            memcmp(owner, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0 && size > 0 &&
            size <= BUILD_ID_LIMIT) {
            return bytes_to_hex(content, size);
        }
        bytes_read_span(&notes, (notes.left - total) % alignment);
    }
    return NULL;
}

char *elf_file_build_id(const elf_file *file)
{
    /* Sections come first: a separate debug file keeps the segments' old offsets. */
    char *id = NULL;
    for (size_t i = 0; !id && i < file->sections.count; i++) {
        const elf_section *section = &file->sections.items[i];
        if (section->type == SHT_NOTE) {
            id = build_id_in_notes(section->content, section->alignment);
        }
    }
    for (size_t i = 0; !id && i < file->segments.count; i++) {
        const elf_segment *segment = &file->segments.items[i];
        if (segment->type == PT_NOTE) {
            id = build_id_in_notes(span_at(file, segment->offset, segment->size),
                                   segment->alignment);
        }
    }
    return id;
}

const char *elf_string_at(byte_reader table, uint64_t offset)
{
    if (offset >= table.left) {
        return "";
    }
    bytes_read_span(&table, offset);
    table.left = table.left < STRING_LIMIT ? table.left : STRING_LIMIT;
    return bytes_read_text(&table);
}
