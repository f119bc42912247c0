/* Messages for the user: one line on stderr, after the program's name. */
#ifndef WORKLOADS_COMMON_MESSAGE_H
#define WORKLOADS_COMMON_MESSAGE_H

#include <stdbool.h>

enum { EXIT_USAGE = 2 };

/* Returns false, for `return message_fail(...)`. */
__attribute__((format(printf, 1, 2))) bool message_fail(const char *format, ...);

/* Returns false after a message if anything written to stdout was lost. */
bool message_flush_output(void);

#endif
