/* The intrinsics of the path that add_vector_paths() is compiling. Kernels include this and never
 * the compiler's header, so that the tests can run the AVX-512 source on a CPU without it. */
#ifndef WORKLOADS_COMMON_INTRINSICS_H
#define WORKLOADS_COMMON_INTRINSICS_H

#if defined(VECTOR_AVX512) && defined(EMULATED_AVX512)
#include "emulated_avx512.h"
#elif defined(VECTOR_AVX512) || defined(VECTOR_AVX2)
#include <immintrin.h>
#elif defined(VECTOR_NEON)
#include <arm_neon.h>
#endif

#endif
