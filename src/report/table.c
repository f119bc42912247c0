#include "report/table.h"

#include <math.h>

cell cell_text(const char *text)
{
    return text ? (cell){CELL_TEXT, .text = text} : UNKNOWN_CELL;
}

cell cell_integer(int64_t integer)
{
    return integer >= 0 ? (cell){CELL_INTEGER, .integer = integer} : UNKNOWN_CELL;
}

cell cell_real(double real)
{
    return isfinite(real) ? (cell){CELL_REAL, .real = real} : UNKNOWN_CELL;
}

cell cell_unless_zero(uint64_t integer)
{
    return integer ? cell_integer((int64_t)integer) : UNKNOWN_CELL;
}

cell cell_flag(bool flag)
{
    return (cell){CELL_FLAG, .flag = flag};
}

table table_new(const column *const *columns)
{
    table rows = {.columns = columns};
    while (columns[rows.column_count]) {
        rows.column_count++;
    }
    return rows;
}

void table_add_row(table *rows, const cell *cells)
{
    for (size_t i = 0; i < rows->column_count; i++) {
        ARRAY_PUSH(&rows->cells, cells[i]);
    }
    rows->row_count++;
}

void table_free(table *rows)
{
    ARRAY_FREE(&rows->cells);
    text_pool_free(&rows->texts);
}

cell table_find(const table *rows, size_t row, const char *key)
{
    for (size_t i = 0; i < rows->column_count; i++) {
        if (text_equal(rows->columns[i]->key, key)) {
            return table_cell(rows, row, i);
        }
    }
    return UNKNOWN_CELL;
}
