#include "render/text_table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"
#include "render/short_name.h"

enum { GAP = 2, LEAST_NAME_WIDTH = 12 };

struct text_layout {
    const column *const *columns;
    size_t count;
    const char *sorted_by;
    size_t *widths; /* 0 for a hidden column */
    char *dropped;
};

static bool is_name(const column *field)
{
    return field->style != STYLE_LABEL && field->style < STYLE_COUNT;
}

static bool is_number(const column *field)
{
    return field->style >= STYLE_COUNT;
}

/* What a column gets before any other is kept at its expense. */
static size_t fair_width(const column *field)
{
    static const size_t widths[] = {
        [STYLE_NAME] = 18, [STYLE_FUNCTION] = 24, [STYLE_BRANCH] = 38, [STYLE_CODE] = 24};
    return is_name(field) ? widths[field->style] : SIZE_MAX;
}

/* What rounds to zero has no sign. */
static char *format_real(double real, int decimals)
{
    return text_format("%.*f", decimals, fabs(real) < 0.5 * pow(10, -decimals) ? 0 : real);
}

static char *format_cell(const column *field, cell value)
{
    switch (value.kind) {
    case CELL_TEXT:
        return unicode_printable(value.text);
    case CELL_INTEGER:
        return text_format("%" PRId64, value.integer);
    case CELL_REAL:
        return format_real(value.real, text_table_decimals(field));
    case CELL_FLAG:
        return text_copy(value.flag ? "yes" : "no");
    default:
        return text_copy("");
    }
}

static char *fit_cell(const column *field, cell value, size_t width)
{
    char *text = format_cell(field, value);
    char *fitted = field->style == STYLE_FUNCTION || field->style == STYLE_BRANCH
                       ? short_name(text, width)
                   : field->style == STYLE_CODE ? unicode_cut(text, width)
                                                : unicode_shorten(text, width);
    free(text);
    return fitted;
}

static size_t natural_width(const table *tables, size_t count, size_t index)
{
    const column *field = tables[0].columns[index];
    size_t widest = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t row = 0; row < tables[i].row_count; row++) {
            char *text = format_cell(field, table_cell(&tables[i], row, index));
            size_t width = unicode_width(text);
            widest = width > widest ? width : widest;
            free(text);
        }
    }
    return widest && widest < strlen(field->title) ? strlen(field->title) : widest;
}

static size_t line_width(const text_layout *layout, bool with_fair_names)
{
    size_t total = 0;
    for (size_t i = 0; i < layout->count; i++) {
        size_t cap = with_fair_names ? fair_width(layout->columns[i]) : SIZE_MAX;
        size_t width = layout->widths[i] < cap ? layout->widths[i] : cap;
        total += width ? width + (total ? GAP : 0) : 0;
    }
    return total;
}

static int expendability(const text_layout *layout, size_t index)
{
    const column *field = layout->columns[index];
    return layout->sorted_by && text_equal(field->key, layout->sorted_by) ? 0
                                                                          : field->expendability;
}

/* Columns of equal expendability make sense only together, so they go together. */
static bool drop_columns(text_layout *layout)
{
    int highest = 0;
    for (size_t i = 0; i < layout->count; i++) {
        if (layout->widths[i] && expendability(layout, i) > highest) {
            highest = expendability(layout, i);
        }
    }
    for (size_t i = 0; highest && i < layout->count; i++) {
        if (layout->widths[i] && expendability(layout, i) == highest) {
            layout->widths[i] = 0;
            text_append(&layout->dropped, "%s%s", layout->dropped ? ", " : "",
                        layout->columns[i]->title);
        }
    }
    return highest > 0;
}

/* Takes from the name that is furthest above its fair width. */
static bool narrow_a_name(text_layout *layout)
{
    size_t *chosen = NULL;
    double largest = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const column *field = layout->columns[i];
        double excess = (double)layout->widths[i] / (double)fair_width(field);
        if (is_name(field) && layout->widths[i] > LEAST_NAME_WIDTH &&
            layout->widths[i] > strlen(field->title) && excess > largest) {
            largest = excess;
            chosen = &layout->widths[i];
        }
    }
    return chosen && (*chosen)-- > 0;
}

text_layout *text_layout_new(const table *tables, size_t count, size_t width, bool compares_threads)
{
    text_layout *layout = memory_new(1, sizeof *layout);
    layout->columns = count ? tables[0].columns : NULL;
    layout->count = count ? tables[0].column_count : 0;
    layout->sorted_by = count ? tables[0].sorted_by : NULL;
    layout->widths = memory_new(layout->count, sizeof *layout->widths);
    for (size_t i = 0; i < layout->count; i++) {
        if (compares_threads || !layout->columns[i]->compares_threads) {
            size_t natural = natural_width(tables, count, i);
            layout->widths[i] = is_name(layout->columns[i]) && natural > width ? width : natural;
        }
    }
    while (line_width(layout, true) > width && drop_columns(layout)) {
    }
    while (line_width(layout, false) > width && narrow_a_name(layout)) {
    }
    return layout;
}

void text_layout_free(text_layout *layout)
{
    free(layout->widths);
    free(layout->dropped);
    free(layout);
}

const char *text_layout_dropped(const text_layout *layout)
{
    return layout->dropped;
}

/* `row` is SIZE_MAX for the titles. Padding is held back, so that no line ends in spaces. */
static void write_line(const text_layout *layout, const table *rows, size_t row, FILE *file)
{
    size_t padding = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const column *field = layout->columns[i];
        size_t width = layout->widths[i];
        if (!width) {
            continue;
        }
        char *text = fit_cell(
            field, row == SIZE_MAX ? cell_text(field->title) : table_cell(rows, row, i), width);
        size_t used = unicode_width(text);
        size_t spare = used < width ? width - used : 0;
        padding += is_number(field) ? spare : 0;
        if (*text) {
            fprintf(file, "%*s%s", (int)padding, "", text);
            padding = 0;
        }
        padding += GAP + (is_number(field) ? 0 : spare);
        free(text);
    }
}

void text_layout_write(const text_layout *layout, const table *rows, const render_target *target)
{
    fputs(target->has_colour ? "\033[4m" : "", target->file);
    write_line(layout, rows, SIZE_MAX, target->file);
    fputs(target->has_colour ? "\033[0m\n" : "\n", target->file);
    for (size_t row = 0; row < rows->row_count; row++) {
        write_line(layout, rows, row, target->file);
        fputc('\n', target->file);
    }
}
