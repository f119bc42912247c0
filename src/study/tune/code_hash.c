#include "study/tune/code_hash.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "binary/elf_file.h"
#include "binary/identity.h"

enum { DEEPEST_FOLDER = 32 };

typedef struct {
    uint64_t of_programs; /* 0 while there are none */
    text_list other_files;
} findings;

/* Another allocator or maths library makes another program. */
static uint64_t hash_libraries(const elf_file *file, uint64_t hash)
{
    const elf_section *table = elf_file_section_of_type(file, SHT_DYNAMIC);
    if (!table || table->link >= file->sections.count) {
        return hash;
    }
    for (byte_reader entries = table->content; entries.left >= 2 * file->word_size;) {
        uint64_t tag = bytes_read_fixed(&entries, file->word_size);
        uint64_t value = bytes_read_fixed(&entries, file->word_size);
        if (tag == DT_NEEDED) {
            const char *name =
                text_base_name(elf_string_at(file->sections.items[table->link].content, value));
            hash = XXH64(name, strlen(name), hash);
        }
    }
    return hash;
}

/* The rest of the dynamic tables is left out, since it may hold the path of the build. */
static uint64_t hash_program(const elf_file *file, uint64_t hash)
{
    for (size_t i = 0; i < file->sections.count; i++) {
        const elf_section *section = &file->sections.items[i];
        if ((section->flags & SHF_ALLOC) && section->type == SHT_PROGBITS) {
            hash = XXH64(section->content.next, section->content.left, hash);
        }
    }
    return file->sections.count ? hash_libraries(file, hash)
                                : XXH64(file->mapping, file->size, hash);
}

static void visit(const char *path, unsigned depth, findings *found)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return;
    }
    if (S_ISREG(status.st_mode)) {
        elf_file *file = elf_file_open(path, NULL);
        if (file && (file->type == ET_EXEC || file->type == ET_DYN)) {
            found->of_programs = hash_program(file, found->of_programs + 1);
        } else {
            text_list_add(&found->other_files, path);
        }
        elf_file_close(file);
        return;
    }
    text_list names = {0};
    /* CMake keeps the programs with which it tried the compiler. */
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && depth < DEEPEST_FOLDER &&
        !text_equal(text_base_name(path), "CMakeFiles")) {
        file_list_directory(path, &names);
    }
    for (size_t i = 0; i < names.count; i++) {
        char *inner = text_format("%s/%s", path, names.items[i]);
        visit(inner, depth + 1, found);
        free(inner);
    }
    text_list_free(&names);
}

char *code_hash_of(const char *directory)
{
    findings found = {0};
    visit(directory, 0, &found);
    uint64_t hash = found.of_programs;
    for (size_t i = 0; i < found.other_files.count; i++) {
        const char *path = found.other_files.items[i];
        /* Beside programs, a script may be what runs them. */
        int fd = !found.of_programs || access(path, X_OK) == 0 ? file_open_regular(path) : -1;
        char *identity = fd >= 0 ? identity_of_file(fd) : NULL;
        hash = identity ? XXH64(identity, strlen(identity), hash) : hash;
        free(identity);
        if (fd >= 0) {
            close(fd);
        }
    }
    text_list_free(&found.other_files);
    return hash ? text_format("%016" PRIx64, hash) : NULL;
}
