/* Vectors of `real`. Every file of this folder is compiled for each precision and vector path, and
 * only this one names instructions. */
#ifndef WORKLOADS_KMEANS_TUNED_LANES_H
#define WORKLOADS_KMEANS_TUNED_LANES_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "common/intrinsics.h"
#include "common/vector_path.h"
#include "kmeans/real.h"

/* A header defines each of its functions' names as this, so that the copies do not collide. */
#define TUNED_NAME(name) PATH_NAME(REAL_NAME(name))

/* For code whose loops unroll once an argument is a constant. */
#ifdef NO_UNROLLING
#define ALWAYS_INLINE static inline
#define UNROLLED
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")
#endif

#if REAL_BITS == 32
typedef int32_t lane_int;
#define BY_PRECISION(single, twice) single
#else
typedef int64_t lane_int;
#define BY_PRECISION(single, twice) twice
#endif
#define REAL_EPSILON BY_PRECISION(FLT_EPSILON, DBL_EPSILON)
#define REAL_MIN BY_PRECISION(FLT_MIN, DBL_MIN)
#define REAL_MAX BY_PRECISION(FLT_MAX, DBL_MAX)
#define real_sqrt BY_PRECISION(sqrtf, sqrt)

#if defined(VECTOR_AVX512)
enum { VECTOR_BYTES = 64, VECTOR_REGISTERS = 32 };
#define X86(operation) BY_PRECISION(_mm512_##operation##_ps, _mm512_##operation##_pd)
#elif defined(VECTOR_AVX2)
enum { VECTOR_BYTES = 32, VECTOR_REGISTERS = 16 };
#define X86(operation) BY_PRECISION(_mm256_##operation##_ps, _mm256_##operation##_pd)
#elif defined(VECTOR_NEON)
enum { VECTOR_BYTES = 16, VECTOR_REGISTERS = 32 };
#define NEON(operation) BY_PRECISION(v##operation##q_f32, v##operation##q_f64)
#else
enum { VECTOR_BYTES = 16, VECTOR_REGISTERS = 16 };
#endif

enum { LANES = VECTOR_BYTES / sizeof(real) };

typedef real lanes __attribute__((vector_size(VECTOR_BYTES)));

/* Indices, or the result of a comparison: all ones where it holds. */
typedef lane_int lane_ints __attribute__((vector_size(VECTOR_BYTES)));

ALWAYS_INLINE lanes lanes_load(const real *values)
{
    lanes loaded;
    memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

ALWAYS_INLINE void lanes_store(real *values, lanes stored)
{
    memcpy(values, &stored, sizeof stored);
}

ALWAYS_INLINE lanes lanes_all(real value)
{
    return value - (lanes){0};
}

ALWAYS_INLINE lane_ints lanes_choose(lane_ints mask, lane_ints yes, lane_ints no)
{
#if defined(VECTOR_AVX2)
    return (lane_ints)X86(blendv)((lanes)no, (lanes)yes, (lanes)mask);
#else
    return (mask & yes) | (~mask & no);
#endif
}

ALWAYS_INLINE bool lanes_any(lane_ints mask)
{
#if defined(VECTOR_AVX2)
    return X86(movemask)((lanes)mask) != 0;
#else
    lane_int any = 0;
    for (int lane = 0; lane < LANES; lane++) {
        any |= mask[lane];
    }
    return any != 0;
#endif
}

/* Here and in lanes_max(), the paths differ in what a NaN gives. */
ALWAYS_INLINE lanes lanes_min(lanes a, lanes b)
{
#if defined(X86)
    return X86(min)(a, b);
#elif defined(NEON)
    return NEON(min)(a, b);
#else
    return (lanes)lanes_choose(a < b, (lane_ints)a, (lane_ints)b);
#endif
}

ALWAYS_INLINE lanes lanes_max(lanes a, lanes b)
{
#if defined(X86)
    return X86(max)(a, b);
#elif defined(NEON)
    return NEON(max)(a, b);
#else
    return (lanes)lanes_choose(a > b, (lane_ints)a, (lane_ints)b);
#endif
}

/* a * b + c, fused where the path can. */
ALWAYS_INLINE lanes lanes_multiply_add(lanes a, lanes b, lanes c)
{
#if defined(X86)
    return X86(fmadd)(a, b, c);
#elif defined(NEON)
    return NEON(fma)(c, a, b);
#else
    return a * b + c;
#endif
}

ALWAYS_INLINE lanes lanes_sqrt(lanes squares)
{
#if defined(X86)
    return X86(sqrt)(squares);
#elif defined(NEON)
    return NEON(sqrt)(squares);
#else
    for (int lane = 0; lane < LANES; lane++) {
        squares[lane] = real_sqrt(squares[lane]);
    }
    return squares;
#endif
}

#endif
