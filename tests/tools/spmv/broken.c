/* loopscope-spmv with a fault in its kernel. The first argument names the fault, and the rest are
 * the program's own. */
#include <stdlib.h>
#include <string.h>

#include "spmv/experiment.h"

typedef struct {
    const csr_matrix *matrix;
    void *plain;
    size_t calls;
} faulty;

static void *build(const csr_matrix *matrix, vector_path path)
{
    faulty *a = malloc(sizeof *a);
    if (a) {
        *a = (faulty){matrix, CSR_LAYOUT.build(matrix, path), 0};
    }
    return a;
}

static void release(void *stored)
{
    CSR_LAYOUT.release(((faulty *)stored)->plain);
    free(stored);
}

static void skip_last_row(void *stored, const double *x, double *y)
{
    const faulty *a = stored;
    double before = y[a->matrix->rows - 1];
    CSR_LAYOUT.multiply(a->plain, x, y);
    y[a->matrix->rows - 1] = before;
}

static void nudge_third_row(void *stored, const double *x, double *y)
{
    CSR_LAYOUT.multiply(((faulty *)stored)->plain, x, y);
    y[2] *= 1 + 1e-13;
}

static void work_only_once(void *stored, const double *x, double *y)
{
    faulty *a = stored;
    if (a->calls++ == 0) {
        CSR_LAYOUT.multiply(a->plain, x, y);
    }
}

int main(int argc, char **argv)
{
    static const matrix_layout FAULTS[] = {{"skip", build, skip_last_row, release},
                                           {"nudge", build, nudge_third_row, release},
                                           {"once", build, work_only_once, release}};
    spmv_options options;
    for (size_t i = 0; argc > 1 && i < sizeof FAULTS / sizeof *FAULTS; i++) {
        if (strcmp(argv[1], FAULTS[i].name) == 0 && options_parse(&options, argc - 1, argv + 1)) {
            options.layout = &FAULTS[i];
            return experiment_run(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
        }
    }
    return 2;
}
