#include "fuzz/fuzz_input.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

fuzz_input fuzz_input_adopt(int descriptor)
{
    fuzz_input input = {.descriptor = descriptor};
    snprintf(input.path, sizeof input.path, "/proc/self/fd/%d", descriptor);
    return input;
}

fuzz_input fuzz_input_open(const uint8_t *data, size_t size, fuzz_medium medium)
{
    int ends[2];
    if (medium == AS_PIPE) {
        REQUIRE(pipe2(ends, O_NONBLOCK) == 0);
    } else {
        ends[0] = memfd_create("input", 0);
        REQUIRE(ends[0] >= 0);
        ends[1] = dup(ends[0]);
        REQUIRE(ends[1] >= 0);
    }
    REQUIRE(write(ends[1], data, size) == (ssize_t)size);
    close(ends[1]);
    return fuzz_input_adopt(ends[0]);
}

void fuzz_input_close(fuzz_input *input)
{
    close(input->descriptor);
}
