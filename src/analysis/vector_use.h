/* How far a loop uses vector instructions. */
#ifndef LOOPSCOPE_ANALYSIS_VECTOR_USE_H
#define LOOPSCOPE_ANALYSIS_VECTOR_USE_H

#include "flow/function_loops.h"

typedef struct {
    uint32_t float_instructions;        /* floating-point arithmetic, scalar and packed */
    uint32_t packed_float_instructions; /* those of them that work on several elements */
    uint32_t widest_bits;               /* of packed arithmetic, integer too; 0 if none */
} vector_use;

/* Counts the loop's own instructions, as its self time does. `sve_bits` is the recorded SVE
 * length, or 0 for the architecture's minimum of 128. */
vector_use vector_use_of(const binary *module, const function_loop *loop, uint32_t sve_bits);

#endif
