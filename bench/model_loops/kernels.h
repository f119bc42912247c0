/* Loops whose data fit in the first-level cache. Each does `n` iterations, up to MOST_ELEMENTS. */
#ifndef LOOPSCOPE_BENCH_MODEL_LOOPS_KERNELS_H
#define LOOPSCOPE_BENCH_MODEL_LOOPS_KERNELS_H

/* `out` has twice as many, and the others a few to spare. `index` is a permutation. */
enum { MOST_ELEMENTS = 768 };

typedef double kernel(long n, double *restrict out, const double *restrict a,
                      const double *restrict b, const int *restrict index);

/* clang-format off */
#define KERNELS(X) \
    X(copy) X(fill) X(triad) X(axpy) X(stencil) X(polynomial) X(complex_product) X(clamp) X(sum) \
    X(dot) X(norm) X(horner) X(filter) X(quotient) X(root) X(force) X(newton) X(tally) X(hash) \
    X(chase) X(lookup) X(logarithm)
/* clang-format on */

#define DECLARE(name) kernel name;
KERNELS(DECLARE)

#endif
