/* Runs a program to its end, with no shell, and collects what it prints. Safe in any thread. */
#ifndef LOOPSCOPE_BASE_SUBPROCESS_H
#define LOOPSCOPE_BASE_SUBPROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    const char *const *arguments; /* ends with NULL; the first is looked up on our PATH */
    /* NAME=VALUE items that add to or replace ours, ending with NULL. Or NULL. */
    const char *const *environment;
    const char *input;   /* or NULL for none. The program need not read it */
    size_t output_limit; /* bytes kept of each stream; the rest is read and dropped */
    /* 0 for none. With a timeout the program gets a process group of its own, of which nothing
     * outlives the call. Without one it shares ours, and with it the terminal's signals. */
    uint64_t timeout_ns;
} subprocess_options;

typedef struct {
    char *text; /* with a NUL after it */
    size_t size;
    bool is_cut;
} subprocess_stream;

typedef struct {
    subprocess_stream output;
    subprocess_stream errors;
    int exit_code; /* -1 if it did not exit */
    int signal;    /* that ended it, or 0 */
    bool timed_out;
} subprocess_result;

/* False only if the program could not be started or waited for. Free the result either way. */
bool subprocess_run(const subprocess_options *options, subprocess_result *result, error *err);
void subprocess_result_free(subprocess_result *result);

#endif
