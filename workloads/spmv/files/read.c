/* Each line of the body becomes one matrix_entry or, under a symmetry, two. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/message.h"
#include "common/number_rows.h"
#include "spmv/files/entries.h"
#include "spmv/files/header.h"

typedef struct {
    matrix_header header;
    number_rows rows;
} body_reader;

static size_t entries_per_line(const matrix_header *header)
{
    return header->symmetry == SYMMETRY_GENERAL ? 1 : 2;
}

static void put_line(const matrix_header *header, size_t row, size_t column, double value,
                     matrix_entry *out)
{
    out[0] = (matrix_entry){(uint32_t)row, column & MATRIX_MOST_SIDE, false, value};
    if (header->symmetry == SYMMETRY_GENERAL) {
        return;
    }
    /* The diagonal has no mirror image. It gets a duplicate of -0, which changes no sum. */
    double image = row == column ? -0.0 : header->symmetry == SYMMETRY_SKEW ? -value : value;
    out[1] = (matrix_entry){(uint32_t)column, row & MATRIX_MOST_SIDE, row != column, image};
}

static bool is_index(double value, size_t side)
{
    return value >= 1 && value <= (double)(int64_t)side && value == (double)(int32_t)value;
}

static bool refuse_index(const body_reader *reader, const text_chunk *chunk, number_row row,
                         size_t column, double value)
{
    char cause[128];
    const char *name = column == 1 ? "row" : "column";
    if (value == 0) {
        snprintf(cause, sizeof cause,
                 "is out of range: %ss count from 1; if the file is 0-based, add 1 to every index",
                 name);
    } else if (value != floor(value)) {
        snprintf(cause, sizeof cause, "is not a whole number, as a %s index must be", name);
    } else {
        snprintf(cause, sizeof cause, "is out of range: line %zu gives the matrix %zu %ss",
                 reader->header.size_line, column == 1 ? reader->header.rows : reader->header.cols,
                 name);
    }
    return number_rows_refuse(&reader->rows, chunk, row, column, cause);
}

static bool check_line(const body_reader *reader, const text_chunk *chunk, number_row row,
                       const double *numbers)
{
    static const char *const forms[] = {"one value", "ROW COL", "ROW COL VALUE"};
    const matrix_header *header = &reader->header;
    if (row.count != header->numbers) {
        return text_chunk_fail(chunk, " has %zu value%s, but each entry of this file is %s",
                               row.count, row.count == 1 ? "" : "s", forms[header->numbers - 1]);
    }
    if (chunk->count == chunk->room) {
        return text_chunk_fail(chunk, " holds one entry more than the %zu that line %zu promises",
                               header->entries, header->size_line);
    }
    if (!header->is_array && !is_index(numbers[0], header->rows)) {
        return refuse_index(reader, chunk, row, 1, numbers[0]);
    }
    if (!header->is_array && !is_index(numbers[1], header->cols)) {
        return refuse_index(reader, chunk, row, 2, numbers[1]);
    }
    double last = numbers[row.count - 1];
    if (header->field == FIELD_INTEGER && last != floor(last)) {
        return number_rows_refuse(&reader->rows, chunk, row, row.count,
                                  "is not a whole number, but the banner says integer");
    }
    return true;
}

static bool parse_entries(void *context, text_chunk *chunk)
{
    body_reader *reader = context;
    const matrix_header *header = &reader->header;
    double numbers[] = {1, 1, 1}; /* a pattern leaves the last one alone */
    for (number_row row; number_rows_next(&reader->rows, chunk, &row, numbers);) {
        if (row.count == 0) {
            return true;
        }
        matrix_entry *out = check_line(reader, chunk, row, numbers) ? text_chunk_add(chunk) : NULL;
        if (!out) {
            return false;
        }
        if (header->is_array) {
            put_line(header, 0, 0, numbers[0], out);
        } else {
            put_line(header, (uint32_t)numbers[0] - 1, (uint32_t)numbers[1] - 1, numbers[2], out);
        }
    }
    return false;
}

/* Gives the values of an array their places, which follow from the order of the lines. */
static void place_array(const matrix_header *header, matrix_entry *entries)
{
    if (header->symmetry == SYMMETRY_GENERAL) {
#pragma omp parallel for
        for (size_t i = 0; i < header->entries; i++) {
            put_line(header, i % header->rows, i / header->rows, entries[i].value, &entries[i]);
        }
        return;
    }
    size_t gap = header->symmetry == SYMMETRY_SKEW; /* it leaves out the diagonal */
#pragma omp parallel for schedule(dynamic)
    for (size_t column = 0; column < header->cols - gap; column++) {
        size_t height = header->rows - gap - column;
        matrix_entry *at = entries + 2 * header->entries - height * (height + 1);
        for (size_t row = column + gap; row < header->rows; row++, at += 2) {
            put_line(header, row, column, at->value, at);
        }
    }
}

static bool read_entries(text_file *file, const matrix_header *header, entry_list *list)
{
    body_reader reader = {*header, {.separator = header->separator, .columns = header->numbers}};
    text_parser parser = {
        .parse = parse_entries,
        .context = &reader,
        .record_size = entries_per_line(header) * sizeof(matrix_entry),
        .most = header->entries,
        .what = "the entries",
    };
    text_records records;
    if (!text_records_read(file, header->body, &parser, &records)) {
        return false;
    }
    *list = (entry_list){header->rows, header->cols, records.count * entries_per_line(header),
                         records.array};
    const char *path = file->input->path;
    if (records.count < header->entries) {
        return message_fail("%s: line %zu promises %zu entries, but the file ends after %zu, "
                            "on line %zu",
                            path, header->size_line, header->entries, records.count, records.lines);
    }
    if (header->is_array) {
        place_array(header, list->entries);
    }
    return number_rows_check_marks(&reader.rows, path, records.traits);
}

bool matrix_file_read(const char *path, csr_matrix *matrix, matrix_format *format)
{
    *matrix = (csr_matrix){0};
    input_file input;
    text_file file = {0};
    matrix_header header = {0};
    entry_list list = {0};
    bool ok = input_file_open(&input, path) && text_file_open(&file, &input) &&
              matrix_header_read(&file, &header) && read_entries(&file, &header, &list) &&
              entry_list_sort(&list) && entry_list_compress(&list, !header.is_array, path, matrix);
    *format = header.format;
    free(list.entries);
    text_file_free(&file);
    input_file_close(&input);
    return ok;
}
