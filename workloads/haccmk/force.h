/* The short-range force of a set of particles on one point, and the kernels that compute it. */
#ifndef WORKLOADS_HACCMK_FORCE_H
#define WORKLOADS_HACCMK_FORCE_H

#include <stddef.h>

#include "common/vector_path.h"
#include "haccmk/particles.h"

/* At a squared distance s below CUTOFF, a particle of mass m at offset d pulls with m f(s) d, where
 * f(s) = (s + SOFTENING)^(-3/2) - (A0 + A1 s + ... + A5 s^5). The polynomial is the part of the
 * force that HACC's long-range solver accounts for. */
#define CUTOFF 0.5f
#define SOFTENING 0.03f
#define A0 0.269327f
#define A1 (-0.0750978f)
#define A2 0.0114808f
#define A3 (-0.00109313f)
#define A4 0.0000605491f
#define A5 (-0.00000147177f)

typedef triple force_function(const particles *sources, triple point);

typedef struct {
    /* If not NULL, every thread of the team calls it once the particles have moved. */
    void (*prepare)(particles *sources);
    force_function *force;
} force_kernel;

force_function force_plain;

/* The names of this build's kernels, as in "a|b", with the default first. */
extern const char FORCE_KERNEL_NAMES[];

/* The kernel at that position in FORCE_KERNEL_NAMES. */
force_kernel force_kernel_at(size_t index, vector_path path);

#endif
