/* The files of --labels and --output. Both functions return false after a message. */
#ifndef WORKLOADS_KMEANS_RESULTS_H
#define WORKLOADS_KMEANS_RESULTS_H

#include "kmeans/options.h"

/* Finds out before a long run whether the files can be written, and refuses to overwrite the input
 * or one with the other. It changes no file. */
bool results_check(const kmeans_options *options);

/* Centroids have enough digits to read back exactly. */
bool results_write(const kmeans_options *options, const clustering *result, size_t points);

#endif
