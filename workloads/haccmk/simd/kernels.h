/* The kernels that are compiled once for each vector path. They take particles in any order and
 * position. */
#ifndef WORKLOADS_HACCMK_SIMD_KERNELS_H
#define WORKLOADS_HACCMK_SIMD_KERNELS_H

#include "haccmk/force.h"

typedef struct {
    force_kernel vector; /* evaluates every pair */
    force_kernel tuned;  /* skips the boxes that are out of range */
} simd_kernels;

extern const simd_kernels PATH_VERSIONS(simd_kernels);

#endif
