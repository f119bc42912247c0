#include "kmeans/input/npy.h"

#include <endian.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "common/read_sizes.h"
#include "kmeans/input/npy_header.h"

typedef enum { FAULT_NONE, FAULT_UNREADABLE, FAULT_SHORT, FAULT_VALUE } fault_kind;

typedef struct {
    fault_kind kind;
    size_t item; /* its place among the file's values */
    int error;
    double value;
} fault;

typedef struct {
    input_file *input;
    npy_header header;
    point_set *points;
    size_t items; /* to read */
    size_t claimed;
    fault first_fault;
} array_reader;

typedef struct {
    size_t row, column;
} cell;

static cell locate(const npy_header *header, size_t item)
{
    return header->is_fortran_order ? (cell){item % header->rows, item / header->rows}
                                    : (cell){item / header->columns, item % header->columns};
}

static cell step(const npy_header *header, cell at)
{
    if (header->is_fortran_order) {
        return at.row + 1 < header->rows ? (cell){at.row + 1, at.column} : (cell){0, at.column + 1};
    }
    return at.column + 1 < header->columns ? (cell){at.row, at.column + 1} : (cell){at.row + 1, 0};
}

static double widen_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double size = exponent == 0   ? ldexp(fraction, -24)
                  : exponent < 31 ? ldexp(1024 + fraction, exponent - 25)
                  : fraction == 0 ? INFINITY
                                  : NAN;
    return bits >> 15 ? -size : size;
}

/* It loads eight bytes whatever the item's size. */
static double decode(const npy_header *header, const char *item)
{
    unsigned spare = 64 - 8 * (unsigned)header->item_size;
    uint64_t bits = 0;
    memcpy(&bits, item, sizeof bits);
    bits = (header->is_big_endian ? be64toh(bits) : le64toh(bits) << spare) >> spare;
    if (header->kind != NPY_FLOAT) {
        return header->kind == NPY_SIGNED ? (double)((int64_t)(bits << spare) >> spare)
                                          : (double)bits;
    }
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    return header->item_size == 8   ? wide.value
           : header->item_size == 4 ? (double)narrow.value
                                    : widen_half(bits);
}

static fault convert(const array_reader *reader, const char *bytes, size_t first, size_t count)
{
    npy_header header = reader->header;
    point_set points = *reader->points;
    double largest = points.precision == PRECISION_F32 ? FLT_MAX : DBL_MAX;
    cell at = locate(&header, first);
    for (size_t i = 0; i < count; i++, at = step(&header, at)) {
        if (at.row >= points.count) {
            continue;
        }
        double value = decode(&header, bytes + i * header.item_size);
        if (!(fabs(value) <= largest)) {
            return (fault){.kind = FAULT_VALUE, .item = first + i, .value = value};
        }
        point_set_put(&points, at.row, at.column, value);
    }
    return (fault){.kind = FAULT_NONE};
}

static void note(array_reader *reader, fault found)
{
#pragma omp critical(npy_reader)
    if (!reader->first_fault.kind || found.item < reader->first_fault.item) {
        reader->first_fault = found;
    }
}

/* Returns false when there is nothing left to do. Blocks are claimed in order, so all of those
 * before a fault are examined. */
static bool read_block(array_reader *reader, char *bytes)
{
    size_t item_size = reader->header.item_size;
    size_t first = 0;
    size_t count = 0;
    input_claim claim = {0};
#pragma omp critical(npy_reader)
    if (!reader->first_fault.kind) {
        first = reader->claimed;
        size_t most = READ_CHUNK_BYTES / item_size;
        count = reader->items - first < most ? reader->items - first : most;
        reader->claimed += count;
        claim = input_file_claim(reader->input, bytes, count * item_size);
    }
    int error = input_file_fetch(reader->input, claim, bytes);
    size_t present = claim.size / item_size;
    fault found = error ? (fault){.kind = FAULT_UNREADABLE, .item = first, .error = error}
                        : convert(reader, bytes, first, present);
    if (!found.kind && present < count) {
        found = (fault){.kind = FAULT_SHORT, .item = first + present};
    }
    if (found.kind) {
        note(reader, found);
    }
    return count > 0;
}

static bool refuse_short(const input_file *input, const npy_header *header, size_t present)
{
    return message_fail("%s: the header promises %zu x %zu values, but the file ends after %zu",
                        input->path, header->rows, header->columns, present);
}

static bool refuse_long(const input_file *input)
{
    return message_fail("%s: more data follows the array; save one array to a file", input->path);
}

static bool report(const array_reader *reader)
{
    fault found = reader->first_fault;
    if (found.kind == FAULT_UNREADABLE) {
        return input_file_fail(reader->input, found.error);
    }
    if (found.kind == FAULT_SHORT) {
        return refuse_short(reader->input, &reader->header, found.item);
    }
    cell at = locate(&reader->header, found.item);
    return message_fail(
        "%s: the value at [%zu, %zu], %g, %s", reader->input->path, at.row, at.column, found.value,
        isfinite(found.value) ? "is too large for f32; use --precision f64"
                              : "is not a finite number; correct it or remove the row");
}

static bool read_values(input_file *input, const npy_header *header, point_set *points)
{
    size_t rows = header->is_fortran_order ? header->rows : points->count;
    array_reader reader = {input, *header, points, .items = rows * header->columns};
#pragma omp parallel
    {
        char *bytes = calloc(READ_CHUNK_BYTES + sizeof(uint64_t), 1);
        if (!bytes) {
            note(&reader, (fault){.kind = FAULT_UNREADABLE, .error = ENOMEM});
        }
        while (bytes && read_block(&reader, bytes)) {
        }
        free(bytes);
    }
    if (reader.first_fault.kind) {
        return report(&reader);
    }
    char extra = 0;
    return rows < header->rows || input_file_read(input, &extra, 1).size == 0 || refuse_long(input);
}

/* The length of a pipe shows only when it is read. */
static bool check_length(const input_file *input, const npy_header *header)
{
    if (!input->size) {
        return true;
    }
    size_t present = input->size - input->position;
    size_t promised = header->rows * header->columns * header->item_size;
    if (present < promised) {
        return refuse_short(input, header, present / header->item_size);
    }
    return present == promised || refuse_long(input);
}

bool npy_read(input_file *input, point_set *points)
{
    npy_header header;
    if (!npy_header_read(input, &header) || !check_length(input, &header)) {
        return false;
    }
    if (points->dims && points->dims != header.columns) {
        return message_fail("%s: the array has %zu columns, but the command line calls for %zu",
                            input->path, header.columns, points->dims);
    }
    if (points->count > header.rows) {
        return message_fail("%s holds %zu points, but the command line calls for %zu", input->path,
                            header.rows, points->count);
    }
    points->count = points->count ? points->count : header.rows;
    points->dims = header.columns;
    if (points->count * points->dims > read_most_bytes() / sizeof(float)) {
        return message_fail("%s: not enough memory for the %zu x %zu values of the array",
                            input->path, points->count, points->dims);
    }
    return point_set_allocate(points, "the points") && read_values(input, &header, points);
}
