/* What a finished run prints, as text or as JSON. */
#ifndef WORKLOADS_SPMV_REPORT_H
#define WORKLOADS_SPMV_REPORT_H

#include "spmv/options.h"

typedef struct {
    double setup_seconds, total_seconds;
    double *seconds; /* of each repetition, all above 0 */
    double *y;
} measurements;

/* Sorts `measured->seconds`. */
void report_print(const spmv_options *options, const csr_matrix *matrix, measurements *measured);

#endif
