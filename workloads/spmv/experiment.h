/* A whole run: obtain the matrix, lay it out, check the product, time it and print the results. */
#ifndef WORKLOADS_SPMV_EXPERIMENT_H
#define WORKLOADS_SPMV_EXPERIMENT_H

#include "spmv/options.h"

/* Returns false after a message. */
bool experiment_run(const spmv_options *options);

#endif
