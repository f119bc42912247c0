#include "binary/source_checksum.h"

#include <string.h>

/* From libiberty, which does not install the header. */
void *md5_buffer(const char *content, size_t size, void *digest);

/* The GNU assembler writes the digest backwards, as one little-endian number. */
static bool is_same_digest(const uint8_t *stated, const uint8_t *digest)
{
    bool is_reversed = true;
    for (size_t i = 0; i < MD5_SIZE; i++) {
        is_reversed &= stated[i] == digest[MD5_SIZE - 1 - i];
    }
    return is_reversed || memcmp(stated, digest, MD5_SIZE) == 0;
}

checksum_verdict source_checksum_compare(const dwarf_units *set, const char *path,
                                         const char *content, size_t size)
{
    static const uint8_t NO_DIGEST[MD5_SIZE];
    _Alignas(uint32_t) uint8_t digest[MD5_SIZE];
    checksum_verdict verdict = CHECKSUM_ABSENT;
    for (size_t i = 0; i < set->units.count; i++) {
        const line_table *lines = &set->units.items[i]->lines;
        for (size_t j = 0; j < lines->files.count; j++) {
            const line_file *file = &lines->files.items[j];
            if (!file->md5 || !text_equal(file->path, path) ||
                is_same_digest(file->md5, NO_DIGEST)) {
                continue;
            }
            if (verdict == CHECKSUM_ABSENT) {
                md5_buffer(content, size, digest);
            }
            if (!is_same_digest(file->md5, digest)) {
                return CHECKSUM_DIFFERENT;
            }
            verdict = CHECKSUM_EQUAL;
        }
    }
    return verdict;
}
