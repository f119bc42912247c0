/* Compressed ELF sections. */
#ifndef LOOPSCOPE_BINARY_PACKED_SECTION_H
#define LOOPSCOPE_BINARY_PACKED_SECTION_H

#include "binary/elf_file.h"

/* The size that a section claims to unpack to, also in GNU's older form; or 0. */
uint64_t packed_section_size(const elf_file *file, const elf_section *section);

bool packed_section_is_zstd(const elf_section *section);

/* A new block of that size, which the caller has checked. NULL unless the section has
 * SHF_COMPRESSED and is sound. Unlike libelf, this always knows zstd, and with libdeflate it takes
 * a third of the time. */
void *packed_section_unpack(const elf_file *file, const elf_section *section);

#endif
