/* Results as JSON values, for the JSON format and for the data inside the HTML. Private to render.
 */
#ifndef LOOPSCOPE_RENDER_JSON_VALUES_H
#define LOOPSCOPE_RENDER_JSON_VALUES_H

#include <jansson.h>

#include "render/render.h"

/* Makes valid UTF-8 of any bytes: unicode_valid() or unicode_printable(). */
typedef char *text_cleaner(const char *text);

/* Each returns a new reference. */
json_t *json_of_text(const char *text, text_cleaner *clean);
json_t *json_of_cell(cell value, text_cleaner *clean);
json_t *json_of_row(const table *rows, size_t row, text_cleaner *clean);
json_t *json_of_datum(const datum *node, text_cleaner *clean);
json_t *json_of_warnings(const profile_warning *warnings, size_t count, text_cleaner *clean);
json_t *json_of_run(const report *made, text_cleaner *clean);
json_t *json_of_actions(const summary *verdict, text_cleaner *clean);

/* Takes over `value`. `special` is an ASCII character that JSON has only in strings, and that is
 * written as an escape although jansson sees no need. */
void json_write(FILE *file, json_t *value, size_t flags, char special);

#endif
