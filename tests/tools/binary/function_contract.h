/* Asks every question about a function, and aborts when it breaks what binary.h promises. */
#ifndef TESTS_TOOLS_BINARY_FUNCTION_CONTRACT_H
#define TESTS_TOOLS_BINARY_FUNCTION_CONTRACT_H

#include "binary/binary.h"

/* Returns the number of source frames that it saw. */
static inline size_t exercise(binary *module, const binary_function *function)
{
    size_t frame_count = 0;
    source_frames frames = {0};
    if (!binary_function_label(module, function).name ||
        binary_function_at(module, function->entry) != function) {
        abort();
    }
    for (size_t i = 0; i < function->range_count; i++) {
        elf_range range = function->ranges[i];
        size_t size = 0;
        if (binary_function_at(module, range.start) != function ||
            binary_function_at(module, range.end - 1) != function ||
            !binary_bytes_at(module, range.start, &size)) {
            abort();
        }
        for (elf_address at = range.start; at < range.end; at += 4) {
            binary_frames_at(module, at, &frames);
            frame_count += frames.count;
        }
    }
    elf_address value = 0;
    binary_pointer_at(module, function->entry, &value);
    binary_import_at(module, function->entry);
    ARRAY_FREE(&frames);
    return frame_count;
}

#endif
