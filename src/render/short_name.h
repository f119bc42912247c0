#ifndef LOOPSCOPE_RENDER_SHORT_NAME_H
#define LOOPSCOPE_RENDER_SHORT_NAME_H

#include <stddef.h>

/* A function's printable name in at most `width` columns, as a new string. What tells least goes
 * first: parameters, template arguments, scopes from the outermost, and only then the middle.
 * Indentation stays.
 */
char *short_name(const char *name, size_t width);

#endif
