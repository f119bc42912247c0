/* The command line, in both of its forms. */
#ifndef WORKLOADS_KMEANS_OPTIONS_H
#define WORKLOADS_KMEANS_OPTIONS_H

#include <stdio.h>

#include "kmeans/generate.h"
#include "kmeans/kernel.h"
#include "kmeans/start.h"

typedef enum { KERNEL_TUNED, KERNEL_PLAIN } kernel_choice;

typedef struct {
    const char *input;   /* NULL to generate points */
    size_t points, dims; /* with an input, 0 leaves it to the file */
    size_t centroids, iterations;
    size_t side; /* not 0 in the positional form, where it replaces `start` */
    size_t seed;
    start_method start;
    distribution distribution;
    precision precision;
    kernel_choice kernel;
    vector_path path;
    const char *labels, *output; /* NULL if not wanted */
    bool json;
    bool help; /* if set, the other fields mean nothing */
} kmeans_options;

/* Also applies --threads. Returns false after a message about the wrong usage. */
bool options_parse(kmeans_options *options, int argc, char **argv);

void options_print_help(FILE *out);

#endif
