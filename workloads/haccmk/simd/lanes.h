/* A vector of floats on the path being compiled. C's operators work on it; here is the rest. */
#ifndef WORKLOADS_HACCMK_SIMD_LANES_H
#define WORKLOADS_HACCMK_SIMD_LANES_H

#include <math.h>
#include <stdint.h>

#include "common/intrinsics.h"

#if defined(VECTOR_AVX512)
#define LANES 16
#elif defined(VECTOR_AVX2)
#define LANES 8
#else
#define LANES 4
#endif

typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), may_alias));
typedef int32_t lane_bits __attribute__((vector_size(sizeof(lanes))));

/* `address` must be aligned to the vector. */
static inline lanes lanes_load(const float *address)
{
    return *(const lanes *)address;
}

static inline lanes lanes_all(float value)
{
    return value - (lanes){0};
}

/* 1 / sqrt(a), to 11 bits or more. */
static inline lanes lanes_rough_rsqrt(lanes a)
{
#if defined(VECTOR_AVX512)
    return _mm512_rsqrt14_ps(a);
#elif defined(VECTOR_AVX2)
    return _mm256_rsqrt_ps(a);
#elif defined(VECTOR_NEON)
    /* The estimate has only 8 bits. */
    lanes estimate = vrsqrteq_f32(a);
    return estimate * vrsqrtsq_f32(a * estimate, estimate);
#else
    for (int lane = 0; lane < LANES; lane++) {
        a[lane] = 1 / sqrtf(a[lane]);
    }
    return a;
#endif
}

static inline lanes lanes_max(lanes a, lanes b)
{
#if defined(VECTOR_AVX512)
    return _mm512_max_ps(a, b);
#elif defined(VECTOR_AVX2)
    return _mm256_max_ps(a, b);
#elif defined(VECTOR_NEON)
    return vmaxq_f32(a, b);
#else
    lane_bits is_a = a > b;
    return (lanes)((is_a & (lane_bits)a) | (~is_a & (lane_bits)b));
#endif
}

/* `value` where a < limit, and zero elsewhere. Neither may be negative: then floats are in the
 * order of their bits, and a comparison of integers leaves the multipliers free. */
static inline lanes lanes_where_below(lanes value, lanes a, float limit)
{
    return (lanes)((lane_bits)value & ((lane_bits)a < (lane_bits)lanes_all(limit)));
}

/* Has bit i set if a[i] < limit. */
static inline uint64_t lanes_below(lanes a, float limit)
{
#if defined(VECTOR_AVX512)
    return _mm512_cmp_ps_mask(a, lanes_all(limit), _CMP_LT_OQ);
#elif defined(VECTOR_AVX2)
    return (uint64_t)_mm256_movemask_ps((lanes)(a < limit));
#else
    lane_bits bits = (a < limit) & (lane_bits){1, 2, 4, 8};
    return (uint64_t)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

static inline float lanes_sum(lanes a)
{
    float sum = 0;
    for (int lane = 0; lane < LANES; lane++) {
        sum += a[lane];
    }
    return sum;
}

#endif
