/* Makes any bytes safe to show. Each result is a new string of valid UTF-8. */
#ifndef LOOPSCOPE_BASE_UNICODE_H
#define LOOPSCOPE_BASE_UNICODE_H

#include <stddef.h>

/* Bytes that are not UTF-8 become `\xNN`. */
char *unicode_valid(const char *text);

/* So do control characters and those that reorder text, which a terminal would obey. */
char *unicode_printable(const char *text);

/* The terminal columns that printable text takes. Wide characters need a UTF-8 LC_CTYPE. */
size_t unicode_width(const char *text);

/* Printable text in at most `width` columns, with ".." in place of its middle. */
char *unicode_shorten(const char *text, size_t width);

/* Likewise, with ".." in place of its end. */
char *unicode_cut(const char *text, size_t width);

#endif
