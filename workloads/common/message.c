#include "common/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The bytes of the control character at `text`, or 0. UTF-8 spells U+0080 to U+009F with two. */
static size_t control_length(const unsigned char *text)
{
    if (text[0] == 0xC2 && text[1] >= 0x80 && text[1] <= 0x9F) {
        return 2;
    }
    return text[0] < ' ' || text[0] == 0x7F;
}

void message_print_line(FILE *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = control_length(at);
        if (length == 0) {
            fputc(*at++, out);
        }
        for (; length > 0; length--) {
            fprintf(out, "\\x%02x", *at++);
        }
    }
    fputc('\n', out);
}

bool message_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0) {
        text = NULL;
    }
    va_end(arguments);
    /* Gathered first, or the lines of two MPI ranks would mix on the unbuffered stderr. */
    char *line = NULL;
    size_t length = 0;
    FILE *out = text ? open_memstream(&line, &length) : NULL;
    if (out) {
        message_print_line(out, text);
        fclose(out);
    }
    fprintf(stderr, "%s: %s", program_invocation_short_name, line ? line : "out of memory\n");
    free(line);
    free(text);
    return false;
}

bool message_flush_output(void)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           message_fail("cannot write to standard output: %s", strerror(errno));
}
