/* Changes that leave most of an input readable, as libFuzzer's own seldom do. Each returns the new
 * size. */
#ifndef TESTS_FUZZ_PROFILER_SUPPORT_MUTATION_H
#define TESTS_FUZZ_PROFILER_SUPPORT_MUTATION_H

#include <stddef.h>
#include <stdint.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* `bound` is above 0. */
size_t below(uint64_t *seed, size_t bound);

/* Mostly changes a few bytes of one section, and moves nothing. */
size_t mutate_elf(uint8_t *data, size_t size, size_t room, uint64_t seed);

/* Mostly replaces, copies or removes one value. */
size_t mutate_json(uint8_t *data, size_t size, size_t room, uint64_t seed);

#endif
