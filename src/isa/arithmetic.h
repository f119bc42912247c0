/* What an instruction computes on floating-point numbers or on vectors. */
#ifndef LOOPSCOPE_ISA_ARITHMETIC_H
#define LOOPSCOPE_ISA_ARITHMETIC_H

#include "isa/instruction.h"

/* Moves, shuffles, conversions, comparisons, bitwise logic and floating-point sign changes are
 * not arithmetic, since scalar code does them with packed instructions too. Neither is integer
 * work on a single element. */
typedef enum {
    ARITHMETIC_NONE,
    ARITHMETIC_ADD, /* or subtract */
    ARITHMETIC_MULTIPLY,
    ARITHMETIC_MULTIPLY_ADD, /* dot products too */
    ARITHMETIC_DIVIDE,
    ARITHMETIC_SQUARE_ROOT,
    ARITHMETIC_OTHER, /* minimum, maximum, rounding, estimates, shifts... */
} arithmetic_kind;

typedef struct {
    arithmetic_kind kind;
    bool is_float;
    bool is_scalable;     /* SVE: `vector_bits` is only the architecture's minimum */
    uint16_t vector_bits; /* 0 when it works on one element */
    /* Without AVX-512, clang converts one unsigned 64-bit integer to double by an interleave of
     * 32-bit halves and a 128-bit subtraction of doubles. These mark the two instructions. */
    bool may_start_conversion;
    bool may_end_conversion;
} arithmetic;

/* Classifies the instruction at the start of `code`. Unknown bytes are ARITHMETIC_NONE. */
arithmetic arithmetic_decode(isa_kind isa, const uint8_t *code, size_t size);

#endif
