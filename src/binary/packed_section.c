#include "binary/packed_section.h"

#include <elf.h>
#include <zstd.h>
#ifdef HAVE_LIBDEFLATE
#include <libdeflate.h>
#else
#include <zlib.h>
#endif

#include "base/text.h"

enum { COMPRESSION_ZSTD = 2, GNU_COMPRESSION_MAGIC = 0x42494c5a /* "ZLIB" */ };

/* The header is a word each for the method, the size and the alignment. */
enum { HEADER_WORDS = 3 };

uint64_t packed_section_size(const elf_file *file, const elf_section *section)
{
    byte_reader header = section->content;
    if (section->flags & SHF_COMPRESSED) {
        bytes_read_span(&header, file->word_size);
        return bytes_read_fixed(&header, file->word_size);
    }
    bool is_packed = text_starts_with(section->name, ".z") &&
                     bytes_read_fixed(&header, 4) == GNU_COMPRESSION_MAGIC;
    return is_packed ? __builtin_bswap64(bytes_read_fixed(&header, 8)) : 0;
}

static uint64_t method_of(const elf_section *section)
{
    byte_reader header = section->content;
    return section->flags & SHF_COMPRESSED ? bytes_read_fixed(&header, 4) : 0;
}

bool packed_section_is_zstd(const elf_section *section)
{
    return method_of(section) == COMPRESSION_ZSTD;
}

static bool inflate_whole(byte_reader packed, void *room, size_t size)
{
#ifdef HAVE_LIBDEFLATE
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_sound = inflater && libdeflate_zlib_decompress(inflater, packed.next, packed.left, room,
                                                           size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return is_sound;
#else
    uLongf made = size;
    return uncompress(room, &made, packed.next, packed.left) == Z_OK && made == size;
#endif
}

void *packed_section_unpack(const elf_file *file, const elf_section *section)
{
    size_t size = packed_section_size(file, section);
    byte_reader packed = section->content;
    bytes_read_span(&packed, (size_t)HEADER_WORDS * file->word_size);
    bool is_zstd = packed_section_is_zstd(section);
    if (packed.failed || size == 0 || !(is_zstd || method_of(section) == ELFCOMPRESS_ZLIB)) {
        return NULL;
    }
    void *room = malloc(size);
    if (room && (is_zstd ? ZSTD_decompress(room, size, packed.next, packed.left) == size
                         : inflate_whole(packed, room, size))) {
        return room;
    }
    free(room);
    return NULL;
}
