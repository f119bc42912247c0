/* The headers and bytes of a little-endian ELF file, 32-bit or 64-bit. The file is untrusted:
 * every span handed out lies inside it. Immutable once open, so threads may share one. */
#ifndef LOOPSCOPE_BINARY_ELF_FILE_H
#define LOOPSCOPE_BINARY_ELF_FILE_H

#include <elf.h>

#include "base/address.h"
#include "base/array.h"
#include "base/bytes.h"
#include "base/error.h"

typedef struct {
    uint32_t type;
    uint32_t flags;
    file_offset offset;
    elf_address address;
    uint64_t size; /* of the part that is in the file */
    uint64_t alignment;
} elf_segment;

typedef struct {
    const char *name;
    uint32_t type;
    uint32_t link;
    uint64_t flags;
    elf_address address;
    uint64_t alignment;
    byte_reader content; /* empty for SHT_NOBITS, and when the file ends before the section does */
} elf_section;

typedef struct {
    int fd; /* -1 when the caller owns the descriptor */
    void *mapping;
    size_t size;
    size_t word_size; /* 4 or 8 */
    uint16_t type;    /* ET_* */
    uint16_t machine; /* EM_* */
    elf_address entry;
    ARRAY(elf_segment) segments;
    ARRAY(elf_section) sections; /* empty when the table is missing or damaged */
    /* The executable sections or, with no section table, segments: sorted, disjoint and present. */
    ARRAY(elf_range) code;
} elf_file;

/* Both return NULL and fill `err` on failure. The second neither keeps `fd` nor moves it. */
elf_file *elf_file_open(const char *path, error *err);
elf_file *elf_file_from_fd(int fd, const char *name, error *err);
void elf_file_close(elf_file *file);

/* The first of its kind, or NULL. */
const elf_segment *elf_file_segment(const elf_file *file, uint32_t type);
const elf_section *elf_file_section(const elf_file *file, const char *name);
const elf_section *elf_file_section_of_type(const elf_file *file, uint32_t type);

/* The loadable segment whose bytes in the file include `address`, or NULL. */
const elf_segment *elf_file_segment_at(const elf_file *file, elf_address address);

/* False when no loadable segment holds the offset. */
bool elf_file_address_of(const elf_file *file, file_offset offset, elf_address *address);

/* From `address` to the end of its loadable segment. Empty and failed if there is none. */
byte_reader elf_file_bytes_at(const elf_file *file, elf_address address);

/* As elf_file_bytes_at(), but no further than the end of the range. */
byte_reader elf_file_bytes_in(const elf_file *file, elf_range range);

/* The item of `code` that holds `address`, or NULL. */
const elf_range *elf_file_code_at(const elf_file *file, elf_address address);

/* The value of a DT_* entry of the dynamic section, or 0. */
uint64_t elf_file_dynamic(const elf_file *file, uint64_t tag);

/* The GNU build-id in lower-case hexadecimal, as a new string; or NULL. */
char *elf_file_build_id(const elf_file *file);

/* The string at `offset` of a string table; "" when there is none, or it has 64 KiB or more. */
const char *elf_string_at(byte_reader table, uint64_t offset);

#endif
