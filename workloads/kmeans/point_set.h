/* Points or centroids, row after row, in either precision. The accessors here serve the code
 * around the kernels; a kernel reads `values` directly. */
#ifndef WORKLOADS_KMEANS_POINT_SET_H
#define WORKLOADS_KMEANS_POINT_SET_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { PRECISION_F64, PRECISION_F32, PRECISION_COUNT } precision;

typedef struct {
    size_t count, dims;
    precision precision;
    void *values; /* count x dims doubles or floats */
} point_set;

/* Gives uninitialised `values` to a set whose other fields are filled in. Returns false after a
 * message that names `what`. */
bool point_set_allocate(point_set *set, const char *what);
void point_set_free(point_set *set);

static inline double point_set_get(const point_set *set, size_t row, size_t dim)
{
    size_t at = row * set->dims + dim;
    return set->precision == PRECISION_F32 ? (double)((const float *)set->values)[at]
                                           : ((const double *)set->values)[at];
}

static inline void point_set_put(point_set *set, size_t row, size_t dim, double value)
{
    size_t at = row * set->dims + dim;
    if (set->precision == PRECISION_F32) {
        ((float *)set->values)[at] = (float)value;
    } else {
        ((double *)set->values)[at] = value;
    }
}

#endif
