#include "base/log.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/unicode.h"

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = text_vformat(format, arguments);
    va_end(arguments);
    char *printable = unicode_printable(message);
    char *line = text_format("loopscope: %s\n", printable);
    file_write_all(STDERR_FILENO, line, strlen(line));
    free(line);
    free(printable);
    free(message);
}
