/* Usage: profile-cuts cut|flip EXPERIMENT STREAM
 * For each offset from the last to the first, cuts the stream there or inverts one bit there. Then
 * it prints the profile's samples and "complete" or its first warning, or why there is none. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "profile/profile.h"

static void print_profile(const char *directory)
{
    error err = {0};
    profile *loaded = profile_load(&(profile_options){.directory = directory}, &err);
    if (loaded) {
        uint64_t samples = 0;
        for (size_t i = 0; i < loaded->threads.count; i++) {
            samples += loaded->threads.items[i].sample_count;
        }
        printf("%" PRIu64 " %s\n", samples,
               loaded->is_complete ? "complete" : loaded->warnings.items[0].code);
    } else {
        puts(err.message);
    }
    profile_free(loaded);
    error_clear(&err);
}

static bool flip(int fd, off_t offset)
{
    uint8_t byte = 0;
    if (pread(fd, &byte, 1, offset) != 1) {
        return false;
    }
    byte ^= (uint8_t)(1U << offset % 8);
    return pwrite(fd, &byte, 1, offset) == 1;
}

int main(int count, char **words)
{
    struct stat status;
    int fd = count == 4 ? open(words[3], O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0 || fstat(fd, &status) != 0) {
        return 2;
    }
    bool cuts = text_equal(words[1], "cut");
    for (off_t offset = status.st_size - 1; offset >= 0; offset--) {
        if (cuts ? ftruncate(fd, offset) != 0 : !flip(fd, offset)) {
            return 1;
        }
        print_profile(words[2]);
        if (!cuts && !flip(fd, offset)) {
            return 1;
        }
    }
    return 0;
}
