/* The command line. */
#ifndef WORKLOADS_SPMV_OPTIONS_H
#define WORKLOADS_SPMV_OPTIONS_H

#include <stdio.h>

#include "spmv/layout.h"
#include "spmv/mesh.h"

typedef enum { X_RANDOM, X_MOD7 } x_kind;

typedef struct {
    const char *input; /* NULL to generate a mesh */
    size_t side;
    mesh_numbering numbering;
    size_t repetitions;
    x_kind x;
    const matrix_layout *layout;
    vector_path path;
    const char *output; /* NULL if not wanted */
    bool json;
    bool help; /* if set, the other fields mean nothing */
} spmv_options;

/* Also applies --threads. Returns false after a message about the wrong usage. */
bool options_parse(spmv_options *options, int argc, char **argv);

void options_print_help(FILE *out);

#endif
