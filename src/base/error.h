/* Why a call failed, in words for the user: the file or option, the cause and the next step.
 * Start with `error err = {0}` and end with error_clear(). Every function accepts NULL. */
#ifndef LOOPSCOPE_BASE_ERROR_H
#define LOOPSCOPE_BASE_ERROR_H

#include <stdbool.h>

typedef struct {
    char *message;
} error;

/* Replaces the message, which the arguments may quote. Returns false, for `return error_set(...)`.
 */
__attribute__((format(printf, 2, 3))) bool error_set(error *err, const char *format, ...);

/* As error_set(), followed by ": " and the text of errno, which it leaves unchanged. */
__attribute__((format(printf, 2, 3))) bool error_set_errno(error *err, const char *format, ...);

void error_clear(error *err);

#endif
