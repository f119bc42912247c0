/* Runs loopscope's commands in this process, in the folder that tests/fuzzing.py prepares. */
#ifndef TESTS_FUZZ_PROFILER_SUPPORT_SHOWING_H
#define TESTS_FUZZ_PROFILER_SUPPORT_SHOWING_H

#include "fuzz/fuzz_input.h"

/* Runs a command line, without its `loopscope`, in the format that `choice` picks. Aborts if the
 * result is no valid UTF-8, holds a code that a terminal would obey, is meant to be JSON and is
 * not, or is a page with markup in its data. */
void show_checked(const char *line, unsigned choice);

void write_input(const char *path, const void *data, size_t size);

/* Asks everything about the functions and loops of the binary, and explains the first ones. */
void examine_binary(const void *data, size_t size, unsigned choice);

#endif
