/* Gives a fuzzer's bytes a path, for readers that take one. */
#ifndef TESTS_FUZZ_FUZZ_INPUT_H
#define TESTS_FUZZ_FUZZ_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* Unlike assert(), no build leaves it out. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef enum { AS_FILE, AS_PIPE } fuzz_medium;

typedef struct {
    int descriptor;
    char path[sizeof "/proc/self/fd/2147483647"];
} fuzz_input;

/* A pipe holds 64 KiB, which is then the most that `size` can be. */
fuzz_input fuzz_input_open(const uint8_t *data, size_t size, fuzz_medium medium);
fuzz_input fuzz_input_adopt(int descriptor);
void fuzz_input_close(fuzz_input *input);

#endif
