#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static void replace_message(error *err, char *message)
{
    if (!err) {
        free(message);
        return;
    }
    free(err->message);
    err->message = message;
}

bool error_set(error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    replace_message(err, text_vformat(format, arguments));
    va_end(arguments);
    return false;
}

bool error_set_errno(error *err, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    char *context = text_vformat(format, arguments);
    va_end(arguments);
    error_set(err, "%s: %s", context, strerror(cause));
    free(context);
    errno = cause;
    return false;
}

void error_clear(error *err)
{
    replace_message(err, NULL);
}
