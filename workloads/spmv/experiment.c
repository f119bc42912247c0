#include "spmv/experiment.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/memory.h"
#include "common/message.h"
#include "common/output_file.h"
#include "spmv/check.h"
#include "spmv/files/matrix_file.h"
#include "spmv/report.h"

/* The streams of random numbers. */
static const random_stream MESH_SEED = {1}, X_SEED = {2};

static void announce(const spmv_options *options, const char *line)
{
    if (!options->json) {
        puts(line);
        fflush(stdout);
    }
}

static bool obtain_matrix(const spmv_options *options, csr_matrix *matrix)
{
    if (!options->input) {
        return mesh_generate(matrix, options->side, options->numbering, MESH_SEED);
    }
    matrix_format format = MATRIX_MARKET;
    if (!matrix_file_read(options->input, matrix, &format)) {
        return false;
    }
    if (!options->json) {
        printf("reading matrix in %s format from ",
               format == MATRIX_MATLAB ? "matlab" : "Matrix Market");
        message_print_line(stdout, options->input);
    }
    return true;
}

static bool write_matrix(const spmv_options *options, const csr_matrix *matrix)
{
    if (options->input && output_file_is(options->output, options->input)) {
        return message_fail("--write would replace the input; choose another file");
    }
    const char *extension = strrchr(options->output, '.');
    bool is_market = extension && strcasecmp(extension, ".mtx") == 0;
    return matrix_file_write(options->output, matrix, is_market ? MATRIX_MARKET : MATRIX_MATLAB);
}

static void fill_x(double *x, size_t count, x_kind kind)
{
#pragma omp parallel for schedule(static)
    for (size_t j = 0; j < count; j++) {
        random_stream stream = random_branch(X_SEED, j);
        x[j] = kind == X_MOD7 ? (double)(1 + j % 7) : random_uniform(&stream);
    }
}

/* So that a row which the kernel skips cannot pass the check. */
static void spoil(double *y, size_t count)
{
#pragma omp parallel for schedule(static)
    for (size_t row = 0; row < count; row++) {
        y[row] = NAN;
    }
}

static void repeat(const spmv_options *options, void *stored, const double *x,
                   measurements *measured)
{
    double tick = omp_get_wtick();
    double began = omp_get_wtime();
    for (size_t i = 0; i < options->repetitions; i++) {
        double before = omp_get_wtime();
        options->layout->multiply(stored, x, measured->y);
        measured->seconds[i] = fmax(omp_get_wtime() - before, tick);
    }
    measured->total_seconds = fmax(omp_get_wtime() - began, tick);
}

static bool check_and_repeat(const spmv_options *options, const csr_matrix *matrix, void *stored,
                             const double *x, measurements *measured)
{
    announce(options, "Correctness check");
    spoil(measured->y, matrix->rows);
    options->layout->multiply(stored, x, measured->y);
    if (!check_product(matrix, x, measured->y)) {
        return false;
    }
    announce(options, "Success, correct result.");
    spoil(measured->y, matrix->rows);
    repeat(options, stored, x, measured);
    /* A race may show only now and then, and a speed means nothing without the right answer. */
    return check_product(matrix, x, measured->y);
}

static bool measure(const spmv_options *options, const csr_matrix *matrix, const double *x,
                    measurements *measured)
{
    double began = omp_get_wtime();
    void *stored = options->layout->build(matrix, options->path);
    measured->setup_seconds = omp_get_wtime() - began;
    if (!stored) {
        return false;
    }
    if (!options->json) {
        printf("Using %s format\n", options->layout->name);
    }
    bool ok = check_and_repeat(options, matrix, stored, x, measured);
    options->layout->release(stored);
    return ok;
}

static bool run_on(const spmv_options *options, const csr_matrix *matrix)
{
    /* One allocation, so that the three arrays fit together or not at all. */
    enum { PER_LINE = CACHE_LINE_BYTES / sizeof(double) };
    size_t x_room = (matrix->cols + PER_LINE - 1) / PER_LINE * PER_LINE;
    double *x = memory_array(x_room + matrix->rows + options->repetitions, 1, sizeof *x,
                             "x, y and the times");
    if (!x) {
        return false;
    }
    measurements measured = {.y = x + x_room, .seconds = x + x_room + matrix->rows};
    fill_x(x, matrix->cols, options->x);
    /* Scripts for the original look for this line, whatever x is. */
    announce(options, "Loaded Matrix and random RHS");
    if (options->x == X_MOD7) {
        announce(options, "RHS set to 1 + (j mod 7) instead");
    }
    bool ok = measure(options, matrix, x, &measured);
    if (ok) {
        report_print(options, matrix, &measured);
    }
    free(x);
    return ok;
}

bool experiment_run(const spmv_options *options)
{
    csr_matrix matrix = {0};
    bool ok = obtain_matrix(options, &matrix) &&
              (!options->output || write_matrix(options, &matrix)) && run_on(options, &matrix);
    csr_matrix_free(&matrix);
    return ok;
}
