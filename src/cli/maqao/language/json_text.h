/* JSON as people save it: UTF-8, or UTF-16 with a byte-order mark, and "#" keys as comments. */
#ifndef LOOPSCOPE_CLI_MAQAO_LANGUAGE_JSON_TEXT_H
#define LOOPSCOPE_CLI_MAQAO_LANGUAGE_JSON_TEXT_H

#include <jansson.h>

#include "base/error.h"

/* Only a key that starts with '#' may be repeated. On failure it returns NULL, and `err` gives the
 * line and the cause. */
json_t *json_text_read(const char *content, size_t size, error *err);

#endif
