/* What must hold for any file of points. */
#ifndef TESTS_FUZZ_WORKLOADS_POINTS_H
#define TESTS_FUZZ_WORKLOADS_POINTS_H

#include <math.h>

#include "fuzz/fuzz_input.h"
#include "kmeans/input/point_file.h"

static inline bool read_points(const uint8_t *data, size_t size, fuzz_medium medium,
                               point_set *points)
{
    fuzz_input input = fuzz_input_open(data, size, medium);
    bool ok = point_file_read(input.path, points);
    fuzz_input_close(&input);
    return ok;
}

static inline void require_same_rows(const point_set *part, const point_set *whole)
{
    REQUIRE(part->count > 0 && part->count <= whole->count && part->dims == whole->dims);
    for (size_t row = 0; row < part->count; row++) {
        for (size_t dim = 0; dim < part->dims; dim++) {
            double value = point_set_get(whole, row, dim);
            REQUIRE(isfinite(value));
            REQUIRE(point_set_get(part, row, dim) ==
                    (part->precision == PRECISION_F32 ? (double)(float)value : value));
        }
    }
}

/* A file, a pipe and the leading rows in single precision all agree. */
static inline void check_point_file(const uint8_t *data, size_t size)
{
    point_set whole = {.precision = PRECISION_F64};
    point_set piped = whole;
    bool ok = read_points(data, size, AS_FILE, &whole);
    REQUIRE(read_points(data, size, AS_PIPE, &piped) == ok);
    if (ok) {
        REQUIRE(piped.count == whole.count);
        require_same_rows(&piped, &whole);
        point_set part = {.count = whole.count / 2 + 1, .precision = PRECISION_F32};
        if (read_points(data, size, AS_FILE, &part)) {
            REQUIRE(part.count == whole.count / 2 + 1);
            require_same_rows(&part, &whole);
        }
        point_set_free(&part);
    }
    point_set_free(&whole);
    point_set_free(&piped);
}

#endif
