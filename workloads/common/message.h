/* Messages for the user: one line on stderr, after the program's name. */
#ifndef WORKLOADS_COMMON_MESSAGE_H
#define WORKLOADS_COMMON_MESSAGE_H

#include <stdbool.h>
#include <stdio.h>

enum { EXIT_USAGE = 2 };

/* Prints `text` and a newline. Control characters, as a file's name may hold, come out as \xNN. */
void message_print_line(FILE *out, const char *text);

/* Escapes likewise. Returns false, for `return message_fail(...)`. */
__attribute__((format(printf, 1, 2))) bool message_fail(const char *format, ...);

/* Returns false after a message if anything written to stdout was lost. */
bool message_flush_output(void);

#endif
