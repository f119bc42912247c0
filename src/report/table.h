/* A view's result: typed cells under named columns. Renderers format it and compute nothing. */
#ifndef LOOPSCOPE_REPORT_TABLE_H
#define LOOPSCOPE_REPORT_TABLE_H

#include "base/text_pool.h"

typedef enum { CELL_UNKNOWN, CELL_TEXT, CELL_INTEGER, CELL_REAL, CELL_FLAG } cell_kind;

typedef struct {
    cell_kind kind;
    union {
        const char *text;
        int64_t integer;
        double real;
        bool flag;
    };
} cell;

#define UNKNOWN_CELL ((cell){.kind = CELL_UNKNOWN})

/* NULL, a negative number and a real that is not finite are unknown. */
cell cell_text(const char *text);
cell cell_integer(int64_t integer);
cell cell_real(double real);
cell cell_flag(bool flag);
/* For a count or a line in which 0 stands for unknown. */
cell cell_unless_zero(uint64_t integer);

/* How people read a column. */
typedef enum {
    STYLE_LABEL,    /* never shortened */
    STYLE_NAME,     /* shortened to fit */
    STYLE_FUNCTION, /* likewise, and its parameter list goes first */
    STYLE_BRANCH,   /* a function in a tree, which needs room for its indentation */
    STYLE_CODE,     /* a line of source or assembly, which loses its end */
    /* Numbers come last. */
    STYLE_COUNT,
    STYLE_SECONDS,
    STYLE_PERCENT,
    STYLE_RATIO,
} column_style;

struct row_source;

typedef struct {
    const char *key;   /* in CSV and JSON */
    const char *title; /* in text */
    column_style style;
    int expendability; /* on a narrow screen the highest goes first; 0 always stays */
    cell (*read)(const struct row_source *row);
    bool compares_threads; /* so people need not see it for a single one */
    size_t event;          /* in the column of an event or a type of core: which */
} column;

typedef struct {
    const column *const *columns; /* ends with NULL */
    size_t column_count;
    const char *sorted_by; /* the key of a column that must be shown, or NULL */
    bool is_for_people;
    bool has_usual_limit; /* the user asked for no number of rows */
    size_t row_count;
    ARRAY(cell) cells; /* row by row */
    size_t omitted_rows;
    cell omitted_pct; /* their share of the group's time */
    text_pool texts;  /* what the cells point to, unless that outlives the table */
} table;

table table_new(const column *const *columns);
void table_free(table *rows);

/* Takes a cell for each column. */
void table_add_row(table *rows, const cell *cells);

static inline cell table_cell(const table *rows, size_t row, size_t column_index)
{
    return rows->cells.items[row * rows->column_count + column_index];
}

/* The cell under the column with this key; unknown if there is none. */
cell table_find(const table *rows, size_t row, const char *key);

#endif
