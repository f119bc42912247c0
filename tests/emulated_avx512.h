/* AVX-512 on a CPU with AVX2, for tests/workloads.py: SIMDe, and lane by lane what SIMDe lacks. */
#ifndef TESTS_EMULATED_AVX512_H
#define TESTS_EMULATED_AVX512_H

#include <immintrin.h>
#include <math.h>
#include <stdint.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* A `type` of `count` lanes, each of which is `value`, an expression in `lane`. */
#define EMULATED_LANES(type, count, value)                                                         \
    ({                                                                                             \
        type lanes_;                                                                               \
        for (int lane = 0; lane < (count); lane++) {                                               \
            lanes_[lane] = (value);                                                                \
        }                                                                                          \
        lanes_;                                                                                    \
    })

/* Errs by nearly all of the 2^-14 that the instruction may. */
#define _mm512_rsqrt14_ps(a) EMULATED_LANES(__m512, 16, (1 + 0x1.fp-15f) / sqrtf((a)[lane]))

#endif
