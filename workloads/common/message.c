#include "common/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool message_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

bool message_flush_output(void)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           message_fail("cannot write to standard output: %s", strerror(errno));
}
