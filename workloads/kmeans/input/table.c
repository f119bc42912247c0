#include "kmeans/input/table.h"

#include <float.h>
#include <math.h>
#include <stdint.h>

#include "common/message.h"
#include "common/number_rows.h"
#include "kmeans/input/table_layout.h"

typedef struct {
    number_rows rows;
    size_t model_line;
    precision precision;
} table_reader;

static bool store_row(const table_reader *reader, text_chunk *chunk, number_row row,
                      const double *values)
{
    size_t dims = reader->rows.columns;
    if (row.count != dims) {
        return text_chunk_fail(chunk,
                               " has %zu value%s, but line %zu has %zu; "
                               "every row needs the same number",
                               row.count, row.count == 1 ? "" : "s", reader->model_line, dims);
    }
    point_set point = {.dims = dims, .precision = reader->precision};
    point.values = text_chunk_add(chunk);
    for (size_t dim = 0; point.values && dim < dims; dim++) {
        if (point.precision == PRECISION_F32 && fabs(values[dim]) > FLT_MAX) {
            return number_rows_refuse(&reader->rows, chunk, row, dim + 1,
                                      "is too large for f32; use --precision f64");
        }
        point_set_put(&point, 0, dim, values[dim]);
    }
    return point.values != NULL;
}

static bool parse_points(void *context, text_chunk *chunk)
{
    table_reader *reader = context;
    byte_buffer scratch = {0};
    double *values = (double *)byte_buffer_reserve(&scratch, reader->rows.columns * sizeof *values);
    if (!values) {
        return text_chunk_fail(chunk, " does not fit in memory");
    }
    bool ok = true;
    for (number_row row = {.count = 1}; ok && row.count && chunk->count < chunk->room;) {
        ok = number_rows_next(&reader->rows, chunk, &row, values) &&
             (row.count == 0 || store_row(reader, chunk, row, values));
    }
    byte_buffer_free(&scratch);
    return ok;
}

static bool read_rows(text_file *file, const table_layout *layout, point_set *points)
{
    table_reader reader = {
        .rows = {.separator = layout->separator, .columns = layout->columns},
        .model_line = layout->model_line,
        .precision = points->precision,
    };
    size_t value_size = points->precision == PRECISION_F32 ? sizeof(float) : sizeof(double);
    text_parser parser = {
        .parse = parse_points,
        .context = &reader,
        .record_size = layout->columns * value_size,
        .most = points->count ? points->count : SIZE_MAX,
        .stops_at_most = true,
        .what = "the points",
    };
    text_records records;
    if (!text_records_read(file, layout->rows, &parser, &records)) {
        return false;
    }
    const char *path = file->input->path;
    points->values = records.array;
    if (records.count < points->count) {
        return message_fail("%s holds %zu points, but the command line calls for %zu", path,
                            records.count, points->count);
    }
    points->count = records.count;
    points->dims = layout->columns;
    return number_rows_check_marks(&reader.rows, path, records.traits);
}

static bool read_text(text_file *file, point_set *points)
{
    const char *path = file->input->path;
    table_layout layout;
    if (!table_layout_detect(text_file_head(file), &layout)) {
        return message_fail("%s: no row of numbers found; write one point to a line", path);
    }
    if (layout.unnamed_line) {
        return message_fail(
            "%s: line %zu gives column 1 no name, so it seems to hold row numbers; "
            "save the table without them (index=False, row.names=FALSE), or name it",
            path, layout.unnamed_line);
    }
    if (layout.may_be_header) {
        message_fail("warning: %s: line %zu counts 0, 1, ... and is read as a point; "
                     "if it is a header, put # before it",
                     path, layout.model_line);
    }
    if (points->dims && points->dims != layout.columns) {
        return message_fail("%s: line %zu has %zu values, but the command line calls for %zu", path,
                            layout.model_line, layout.columns, points->dims);
    }
    return read_rows(file, &layout, points);
}

bool table_read(input_file *input, point_set *points)
{
    text_file file;
    bool ok =
        text_file_open(&file, input) && number_rows_load_head(&file, 1) && read_text(&file, points);
    text_file_free(&file);
    return ok;
}
