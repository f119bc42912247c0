/* Lays tables out for a terminal. Private to render. */
#ifndef LOOPSCOPE_RENDER_TEXT_TABLE_H
#define LOOPSCOPE_RENDER_TEXT_TABLE_H

#include "render/render.h"

/* The widths of the columns, shared by tables with the same columns so that they line up. */
typedef struct text_layout text_layout;

/* Columns with no value are hidden, and so are those that compare threads unless that is wanted.
 * To fit the width, names are shortened, and then the most expendable columns are dropped. */
text_layout *text_layout_new(const table *tables, size_t count, size_t width,
                             bool compares_threads);
void text_layout_free(text_layout *layout);

/* The titles of the columns that did not fit, or NULL. */
const char *text_layout_dropped(const text_layout *layout);

void text_layout_write(const text_layout *layout, const table *rows, const render_target *target);

/* Of a real number in this column. */
static inline int text_table_decimals(const column *field)
{
    return field->style == STYLE_SECONDS || field->style == STYLE_RATIO ? 2 : 1;
}

#endif
