#include "spmv/report.h"

#include <stdlib.h>

#include "common/message.h"
#include "common/threads.h"

typedef struct {
    double least, most, mean;
    double total_gflops, least_gflops, most_gflops, mean_gflops, median_gflops;
} timing_summary;

static int compare_seconds(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static timing_summary summarise(measurements *measured, size_t count, size_t nnz)
{
    double *seconds = measured->seconds;
    qsort(seconds, count, sizeof *seconds, compare_seconds);
    double gflop = 2e-9 * (double)nnz;
    timing_summary summary = {
        .least = seconds[0],
        .most = seconds[count - 1],
        .total_gflops = gflop * (double)count / measured->total_seconds,
        .least_gflops = gflop / seconds[count - 1],
        .most_gflops = gflop / seconds[0],
        .median_gflops = (gflop / seconds[(count - 1) / 2] + gflop / seconds[count / 2]) / 2,
    };
    for (size_t i = 0; i < count; i++) {
        summary.mean += seconds[i] / (double)count;
        summary.mean_gflops += gflop / seconds[i] / (double)count;
    }
    return summary;
}

/* JSON has no infinity. */
static void print_json_number(const char *key, double value)
{
    if (isfinite(value)) {
        printf("\"%s\": %.17g, ", key, value);
    } else {
        printf("\"%s\": null, ", key);
    }
}

static void print_json(const spmv_options *options, const csr_matrix *matrix,
                       const measurements *measured, const timing_summary *timing)
{
    /* The wider type holds the square of any double. */
    long double sum = 0;
    long double squares = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum, squares)
    for (size_t row = 0; row < matrix->rows; row++) {
        long double value = measured->y[row];
        sum += value;
        squares += value * value;
    }
    printf("{\"rows\": %zu, \"cols\": %zu, \"nnz\": %zu, ", matrix->rows, matrix->cols,
           matrix->nnz);
    print_json_number("sum", (double)sum);
    print_json_number("norm2", (double)sqrtl(squares));
    printf("\"setup_seconds\": %.9f, \"median_gflops\": %.6g, \"seconds\": %.9f, "
           "\"repetitions\": %zu, \"threads\": %d, \"layout\": \"%s\"",
           measured->setup_seconds, timing->median_gflops, measured->total_seconds,
           options->repetitions, threads_granted(), options->layout->name);
    if (options->layout == &TUNED_LAYOUT) {
        printf(", \"simd\": \"%s\"", vector_path_name(options->path));
    }
    puts("}");
}

static void print_text(const spmv_options *options, const csr_matrix *matrix,
                       const measurements *measured, const timing_summary *timing)
{
    printf("\nConfiguration\nNumber of Threads: %d\nNumber of Repetitions: %zu\n",
           threads_granted(), options->repetitions);
    if (options->input) {
        fputs("Input filename: ", stdout);
        message_print_line(stdout, options->input);
    } else {
        printf("Input filename: none (mesh of side %zu, %s)\n", options->side,
               options->numbering == NUMBERING_HIERARCHICAL ? "hierarchical" : "lexicographic");
    }
    printf("Matrix value array size: %zu\n", matrix->nnz * sizeof *matrix->value);
    if (options->layout == &TUNED_LAYOUT) {
        printf("Vector path: %s\n", vector_path_name(options->path));
    }
    printf("\nTime measurements\nSet-up time: %.6g\nTotal experiment time: %.6g\n"
           "Minimum kernel time: %.6g\nMaximum kernel time: %.6g\nArithm. Mean kernel time: %.6g\n",
           measured->setup_seconds, measured->total_seconds, timing->least, timing->most,
           timing->mean);
    printf("\nPerformance results\nTotal GFlops/s: %.6g\nMinimum GFlops/s: %.6g\n"
           "Maximum GFlops/s: %.6g\nArithm. Mean GFlops/s: %.6g\nArithm. Median GFlops/s: %.6g\n",
           timing->total_gflops, timing->least_gflops, timing->most_gflops, timing->mean_gflops,
           timing->median_gflops);
}

void report_print(const spmv_options *options, const csr_matrix *matrix, measurements *measured)
{
    timing_summary timing = summarise(measured, options->repetitions, matrix->nnz);
    (options->json ? print_json : print_text)(options, matrix, measured, &timing);
}
