#include "binary/identity.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/text.h"
#include "binary/elf_file.h"

enum { READ_STEP = 1 << 18 };

char *identity_build_id(int fd)
{
    elf_file *file = elf_file_from_fd(fd, "", NULL);
    char *id = file ? elf_file_build_id(file) : NULL;
    elf_file_close(file);
    return id;
}

/* Reads rather than maps: a file that shrinks meanwhile would raise SIGBUS. */
static bool hash_content(int fd, XXH3_state_t *state)
{
    void *block = memory_new(READ_STEP, 1);
    ssize_t got = 0;
    for (off_t at = 0; (got = TEMP_FAILURE_RETRY(pread(fd, block, READ_STEP, at))) > 0; at += got) {
        XXH3_128bits_update(state, block, (size_t)got);
    }
    free(block);
    return got == 0;
}

char *identity_of_file(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        return NULL;
    }
    char *id = identity_build_id(fd);
    if (id) {
        return id;
    }
    XXH3_state_t *state = XXH3_createState();
    if (state && XXH3_128bits_reset(state) == XXH_OK && hash_content(fd, state)) {
        XXH128_hash_t hash = XXH3_128bits_digest(state);
        id = text_format("x%016llx%016llx", (unsigned long long)hash.high64,
                         (unsigned long long)hash.low64);
    }
    XXH3_freeState(state);
    return id;
}
