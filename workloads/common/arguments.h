/* Values on the command line. Each function returns false after a message that names `option`. */
#ifndef WORKLOADS_COMMON_ARGUMENTS_H
#define WORKLOADS_COMMON_ARGUMENTS_H

#include <stdbool.h>
#include <stddef.h>

/* A whole number from `least` to `most`, in decimal digits. */
bool argument_count(const char *option, const char *text, size_t least, size_t most, size_t *value);

/* The position of `text` in `choices`, a list such as "f64|f32". */
bool argument_choice(const char *option, const char *text, const char *choices, size_t *index);

/* The value of --threads, which it passes on to OpenMP. */
bool argument_threads(const char *option, const char *text);

#endif
