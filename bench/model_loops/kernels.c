#include "kernels.h"

#include <math.h>

#define KERNEL(name)                                                                               \
    double name(long n, double *restrict out __attribute__((unused)),                              \
                const double *restrict a __attribute__((unused)),                                  \
                const double *restrict b __attribute__((unused)),                                  \
                const int *restrict index __attribute__((unused)))

/* Loads and stores. */

KERNEL(copy)
{
    for (long i = 0; i < n; i++) {
        out[i] = -a[i];
    }
    return 0;
}

KERNEL(fill)
{
    for (long i = 0; i < n; i++) {
        out[i] = 1.5;
        out[MOST_ELEMENTS + i] = 2.5;
    }
    return 0;
}

KERNEL(triad)
{
    for (long i = 0; i < n; i++) {
        out[i] = a[i] + 3 * b[i];
    }
    return 0;
}

KERNEL(axpy)
{
    for (long i = 0; i < n; i++) {
        out[i] += 1e-9 * a[i];
    }
    return 0;
}

KERNEL(stencil)
{
    for (long i = 0; i < n; i++) {
        out[i] = 0.25 * (a[i] + a[i + 8] + b[i] + b[i + 8]) - a[i + 4];
    }
    return 0;
}

/* Arithmetic units. */

KERNEL(polynomial)
{
    for (long i = 0; i < n; i++) {
        double x = a[i];
        out[i] = ((((((0.1 * x + 0.2) * x + 0.3) * x + 0.4) * x + 0.5) * x + 0.6) * x + 0.7) * x;
    }
    return 0;
}

KERNEL(complex_product)
{
    for (long i = 0; i < n; i++) {
        double real = a[i] * a[i] - b[i] * b[i];
        double imaginary = 2 * a[i] * b[i];
        out[i] = real * a[i] - imaginary * b[i];
        out[MOST_ELEMENTS + i] = real * b[i] + imaginary * a[i];
    }
    return 0;
}

KERNEL(clamp)
{
    for (long i = 0; i < n; i++) {
        double low = a[i] > 1.2 ? a[i] : 1.2;
        out[i] = low < b[i] ? low : b[i];
    }
    return 0;
}

/* Chains. */

KERNEL(sum)
{
    double total = 0;
    for (long i = 0; i < n; i++) {
        total += a[i];
    }
    return total;
}

KERNEL(dot)
{
    double total = 0;
    for (long i = 0; i < n; i++) {
        total += a[i] * b[i];
    }
    return total;
}

KERNEL(norm)
{
    double total = 0;
    for (long i = 0; i < n; i++) {
        total += (a[i] - b[i]) * (a[i] - b[i]);
    }
    return total;
}

KERNEL(horner)
{
    double value = 0;
    for (long i = 0; i < n; i++) {
        value = value * 0.3 + a[i];
    }
    return value;
}

KERNEL(filter)
{
    double state = 0;
    for (long i = 0; i < n; i++) {
        out[i] = state = (a[i] - state) * 0.3 * b[i];
    }
    return state;
}

/* Volatile, as a sum through a pointer that may alias is. */
KERNEL(tally)
{
    volatile double *total = out;
    for (long i = 0; i < n; i++) {
        *total += a[i];
    }
    return 0;
}

/* The divider. */

KERNEL(quotient)
{
    for (long i = 0; i < n; i++) {
        out[i] = a[i] / b[i];
    }
    return 0;
}

KERNEL(root)
{
    for (long i = 0; i < n; i++) {
        out[i] = sqrt(a[i]);
    }
    return 0;
}

KERNEL(force)
{
    for (long i = 0; i < n; i++) {
        double squared = a[i] * a[i] + b[i] * b[i];
        out[i] = a[i] / (squared * sqrt(squared));
    }
    return 0;
}

KERNEL(newton)
{
    double x = 1;
    for (long i = 0; i < n; i++) {
        x = a[i] / (x + 1);
    }
    return x;
}

/* Integers. */

KERNEL(hash)
{
    unsigned long state = 1;
    for (long i = 0; i < n; i++) {
        state = (state ^ (unsigned)index[i]) * 0x100000001b3;
    }
    return (double)(state >> 1);
}

KERNEL(chase)
{
    unsigned next = 0;
    for (long i = 0; i < n; i++) {
        next = (unsigned)index[next];
    }
    return next;
}

/* What the model must decline: a gather, where the compiler makes one, and a call. */

KERNEL(lookup)
{
    for (long i = 0; i < n; i++) {
        out[i] = a[index[i]] * b[i];
    }
    return 0;
}

KERNEL(logarithm)
{
    for (long i = 0; i < n; i++) {
        out[i] = log(a[i]);
    }
    return 0;
}
