/* Fields of an A64 instruction word. */
#ifndef LOOPSCOPE_ISA_AARCH64_DECODER_H
#define LOOPSCOPE_ISA_AARCH64_DECODER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "isa/effect.h"

enum { AARCH64_LENGTH = 4 };

static inline bool aarch64_decode(const uint8_t *code, size_t size, uint32_t *word)
{
    if (size < AARCH64_LENGTH) {
        return false;
    }
    *word = (uint32_t)code[0] | (uint32_t)code[1] << 8 | (uint32_t)code[2] << 16 |
            (uint32_t)code[3] << 24;
    return true;
}

/* Bits `high` down to `low`, as the architecture manual numbers them. */
static inline uint32_t field(uint32_t word, unsigned high, unsigned low)
{
    return (word >> low) & ((2U << (high - low)) - 1);
}

/* The same, sign-extended to 64 bits. */
static inline uint64_t signed_field(uint32_t word, unsigned high, unsigned low)
{
    uint64_t sign = 1ULL << (high - low);
    return (field(word, high, low) ^ sign) - sign;
}

static inline bool matches(uint32_t word, uint32_t mask, uint32_t value)
{
    return (word & mask) == value;
}

/* Completes an effect with the rest of its `inputs`. */
void aarch64_note_inputs(uint32_t word, effect *result);

#endif
