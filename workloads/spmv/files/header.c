#include "spmv/files/header.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "common/decimal.h"
#include "common/fields.h"
#include "common/message.h"
#include "common/number_rows.h"
#include "common/read_sizes.h"
#include "spmv/files/entries.h"

/* Up to this side a matrix may be as sparse as it likes. */
#define MOST_FREE_SIDE READ_SIZE(1 << 25, 256)

enum {
    MOST_SIDE_PER_ENTRY = 64,
    BYTES_PER_ROW = 24, /* its start, y and the y that checks it */
};

typedef struct {
    const char *word;
    int value;
} keyword;

typedef struct {
    const char *path;
    line_cursor cursor;
    double rows, cols, entries; /* as stated, before any limit is applied */
} header_reader;

/* A spreadsheet may put quotes and separators anywhere between the words of a heading. */
static text_span next_word(text_span *line)
{
    static const char gaps[] = " \t,;|\"%";
    for (*line = text_span_trim(*line); line->start < line->end && strchr(gaps, *line->start);) {
        *line = text_span_trim((text_span){line->start + 1, line->end});
    }
    text_span word = {line->start, line->start};
    while (word.end < line->end && !strchr(gaps, *word.end) &&
           !text_span_starts_with((text_span){word.end, line->end}, NO_BREAK_SPACE)) {
        word.end++;
    }
    line->start = word.end;
    return word;
}

static bool is_comment(text_span line)
{
    return text_span_starts_with(line, "%") || text_span_starts_with(line, "\"%");
}

/* Leaves the words after the first in `line`. */
static bool is_banner(text_span *line)
{
    text_span rest = *line;
    if (!is_comment(rest) || !text_span_is(next_word(&rest), "MatrixMarket")) {
        return false;
    }
    /* With a single %, the word may just begin a remark. */
    text_span after = rest;
    if (!text_span_starts_with(*line, "%%") && !text_span_is(next_word(&after), "matrix")) {
        return false;
    }
    *line = rest;
    return true;
}

static bool take_count(text_span *line, double *count)
{
    *line = text_span_trim(*line);
    const char *first = line->start;
    for (*count = 0; line->start < line->end && isdigit((unsigned char)*line->start);) {
        *count = 10 * *count + (*line->start++ - '0');
    }
    return line->start > first;
}

/* % ROWSxCOLS NNZ nonzeros */
static bool parse_matlab_heading(text_span line, header_reader *reader)
{
    if (!is_comment(line)) {
        return false;
    }
    line.start = next_word(&(text_span){line.start, line.end}).start;
    if (!take_count(&line, &reader->rows)) {
        return false;
    }
    line = text_span_trim(line);
    if (line.start == line.end || tolower((unsigned char)*line.start++) != 'x' ||
        !take_count(&line, &reader->cols)) {
        return false;
    }
    text_span count = next_word(&line);
    text_span word = next_word(&line);
    return take_count(&count, &reader->entries) && count.start == count.end &&
           (text_span_is(word, "nonzeros") || text_span_is(word, "non-zeros"));
}

static bool choose(const header_reader *reader, text_span word, const keyword *choices,
                   const char *expected, int *value)
{
    for (; choices->word; choices++) {
        if (text_span_is(word, choices->word)) {
            *value = choices->value;
            return true;
        }
    }
    if (text_span_is(word, "complex")) {
        return message_fail("%s: line %zu: the matrix is complex; only real ones are supported",
                            reader->path, reader->cursor.number);
    }
    return message_fail("%s: line %zu: the banner has '%s' in place of %s", reader->path,
                        reader->cursor.number, text_span_excerpt(word).text, expected);
}

/* As in NIST's own reader, words after the symmetry are ignored. */
static bool parse_banner(const header_reader *reader, text_span line, matrix_header *header)
{
    static const keyword objects[] = {{"matrix", 0}, {0}};
    static const keyword storages[] = {{"coordinate", false}, {"array", true}, {0}};
    static const keyword fields[] = {
        {"real", FIELD_REAL},       {"double", FIELD_REAL},
        {"integer", FIELD_INTEGER}, {"unsigned-integer", FIELD_INTEGER},
        {"pattern", FIELD_PATTERN}, {0}};
    static const keyword symmetries[] = {{"general", SYMMETRY_GENERAL},
                                         {"symmetric", SYMMETRY_SYMMETRIC},
                                         {"skew-symmetric", SYMMETRY_SKEW},
                                         {"hermitian", SYMMETRY_SYMMETRIC},
                                         {0}};
    int unused = 0;
    int is_array = 0;
    int field = 0;
    int symmetry = 0;
    if (!choose(reader, next_word(&line), objects, "matrix", &unused) ||
        !choose(reader, next_word(&line), storages, "coordinate or array", &is_array) ||
        !choose(reader, next_word(&line), fields, "real, integer or pattern", &field) ||
        !choose(reader, next_word(&line), symmetries,
                "general, symmetric, skew-symmetric or hermitian", &symmetry)) {
        return false;
    }
    *header = (matrix_header){MATRIX_MARKET, is_array, (matrix_field)field,
                              .symmetry = (matrix_symmetry)symmetry};
    if (field == FIELD_PATTERN && (is_array || symmetry == SYMMETRY_SKEW)) {
        return message_fail("%s: line %zu: a pattern has no values, so it cannot be %s",
                            reader->path, reader->cursor.number,
                            is_array ? "an array" : "skew-symmetric");
    }
    return true;
}

/* Finds the next row with a number, if only a damaged one, and moves the cursor past any column
 * names above it. */
static bool peek_numbers(line_cursor *cursor, text_span *row)
{
    line_cursor ahead = *cursor;
    for (size_t seen = 0; seen < MOST_HEADER_ROWS && fields_next_row(&ahead, row); seen++) {
        if (!is_comment(*row) &&
            (strchr("0123456789+-.", *row->start) || fields_best_census(*row).numbers > 0)) {
            return true;
        }
        *cursor = ahead;
    }
    return false;
}

/* Given the count of numbers, "1,5" can be told from two of them. */
static char choose_separator(text_span row, size_t numbers)
{
    row_census spaced = fields_census(row, ' ');
    if (spaced.numbers == numbers && spaced.fields == numbers) {
        return ' ';
    }
    return fields_best_census(row).separator;
}

static bool parse_sizes(header_reader *reader, matrix_header *header)
{
    const char *form = header->is_array ? "ROWS COLS" : "ROWS COLS ENTRIES";
    text_span row;
    if (!peek_numbers(&reader->cursor, &row) || !fields_next_row(&reader->cursor, &row)) {
        return message_fail("%s: no line of %s follows the banner", reader->path, form);
    }
    double *sizes[] = {&reader->rows, &reader->cols, &reader->entries};
    size_t wanted = header->is_array ? 2 : 3;
    char separator = choose_separator(row, wanted);
    bool ok = fields_census(row, separator).fields == wanted;
    text_span rest = row;
    text_span field;
    for (size_t i = 0; ok && i < wanted && fields_next(&rest, separator, &field); i++) {
        decimal size = decimal_parse(field);
        *sizes[i] = size.value;
        ok = size.status == DECIMAL_OK && !size.may_be_grouped && size.value >= 0 &&
             size.value == floor(size.value);
    }
    header->size_line = reader->cursor.number;
    return ok || message_fail("%s: line %zu: '%s' should be %s, as whole numbers", reader->path,
                              header->size_line, text_span_excerpt(row).text, form);
}

/* Looks above the first row of numbers, where a banner outranks a matlab heading. */
static bool parse_heading(header_reader *reader, matrix_header *header)
{
    header_reader matlab = {0};
    size_t titles = 0;
    for (text_span line; titles < MOST_HEADER_ROWS && line_cursor_next(&reader->cursor, &line);) {
        line = text_span_trim(line);
        if (is_banner(&line)) {
            return parse_banner(reader, line, header) && parse_sizes(reader, header);
        }
        if (!matlab.path && parse_matlab_heading(line, reader)) {
            matlab = *reader;
        } else if (fields_is_row(line)) {
            row_census census = fields_best_census(line);
            titles = census.numbers == census.fields ? MOST_HEADER_ROWS : titles + 1;
        }
    }
    if (!matlab.path) {
        return message_fail("%s: line 1 should be '%%%%MatrixMarket matrix coordinate real "
                            "general' or the like, or '%% ROWSxCOLS NNZ nonzeros'",
                            reader->path);
    }
    *reader = matlab;
    *header = (matrix_header){.format = MATRIX_MATLAB, .size_line = matlab.cursor.number};
    return true;
}

static bool check_shape(const header_reader *reader, const matrix_header *header)
{
    if (fmin(reader->rows, reader->cols) < 1 ||
        fmax(reader->rows, reader->cols) > MATRIX_MOST_SIDE) {
        return message_fail("%s: line %zu: the matrix is %.15g x %.15g; "
                            "each side must be from 1 to the limit of %zu",
                            reader->path, header->size_line, reader->rows, reader->cols,
                            MATRIX_MOST_SIDE);
    }
    if (header->symmetry != SYMMETRY_GENERAL && reader->rows != reader->cols) {
        return message_fail("%s: line %zu: the matrix is %.0f x %.0f, but only a square one can "
                            "have the banner's symmetry",
                            reader->path, header->size_line, reader->rows, reader->cols);
    }
    return true;
}

static double count_array_values(const header_reader *reader, matrix_symmetry symmetry)
{
    if (symmetry == SYMMETRY_GENERAL) {
        return reader->rows * reader->cols;
    }
    return reader->rows * (reader->rows + (symmetry == SYMMETRY_SKEW ? -1 : 1)) / 2;
}

static bool check_promise(const header_reader *reader, const matrix_header *header,
                          size_t file_size)
{
    /* The shortest number is a digit and what ends it. */
    if (file_size && 2 * (double)header->numbers * reader->entries > (double)file_size) {
        return message_fail("%s: line %zu promises %.15g entries, but the file has only %zu bytes",
                            reader->path, header->size_line, reader->entries, file_size);
    }
    double stored = reader->entries * (header->symmetry == SYMMETRY_GENERAL ? 1 : 2);
    double bytes = 2 * sizeof(matrix_entry) * stored + BYTES_PER_ROW * reader->rows +
                   sizeof(double) * reader->cols;
    if (bytes > (double)read_most_bytes()) {
        return message_fail("%s: line %zu promises a matrix that needs %.3g GB of memory, "
                            "and this machine has %.3g GB to give",
                            reader->path, header->size_line, bytes / 1e9,
                            (double)read_most_bytes() / 1e9);
    }
    double side = fmax(reader->rows, reader->cols);
    if (side > MOST_FREE_SIDE && side > MOST_SIDE_PER_ENTRY * reader->entries) {
        return message_fail("%s: line %zu: a side of %.0f with %.0f entries would fill memory with "
                            "zeros; above %zu, the limit is %d rows or columns to an entry",
                            reader->path, header->size_line, side, reader->entries, MOST_FREE_SIDE,
                            MOST_SIDE_PER_ENTRY);
    }
    return true;
}

bool matrix_header_read(text_file *file, matrix_header *header)
{
    /* The line of sizes, and the first entry. */
    if (!number_rows_load_head(file, 2)) {
        return false;
    }
    header_reader reader = {.path = file->input->path, .cursor = text_file_head(file)};
    if (!parse_heading(&reader, header) || !check_shape(&reader, header)) {
        return false;
    }
    header->numbers = header->is_array ? 1 : header->field == FIELD_PATTERN ? 2 : 3;
    if (header->is_array) {
        reader.entries = count_array_values(&reader, header->symmetry);
    }
    if (!check_promise(&reader, header, file->input->size)) {
        return false;
    }
    header->rows = (size_t)reader.rows;
    header->cols = (size_t)reader.cols;
    header->entries = (size_t)reader.entries;
    header->body = reader.cursor;
    header->separator = ' ';
    text_span row;
    if (peek_numbers(&header->body, &row)) {
        header->separator = choose_separator(row, header->numbers);
    }
    return true;
}
