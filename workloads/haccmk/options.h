/* The command line of loopscope-haccmk. */
#ifndef WORKLOADS_HACCMK_OPTIONS_H
#define WORKLOADS_HACCMK_OPTIONS_H

#include <stdio.h>

#include "haccmk/sweep.h"

typedef struct {
    sweep_plan plan;
    bool json, help;
} haccmk_options;

/* Returns false after a message. Passes --threads on to OpenMP. */
bool options_parse(haccmk_options *options, int argc, char **argv);
void options_print_help(FILE *out);

#endif
