/* Tables as compact JSON. Numbers have the digits that the terminal shows, and the names in a row,
 * which recur in every rank's table, are stored once. Private to render. */
#ifndef LOOPSCOPE_RENDER_HTML_TABLE_PACKER_H
#define LOOPSCOPE_RENDER_HTML_TABLE_PACKER_H

#include <jansson.h>

#include "report/table.h"

/* Tables with the same columns, as
 *   {columns[] {key title style decimals is_name expendability}, names[][], tables[] {rows[][]
 *   omitted omitted_pct}}
 * A row is an index into `names`, then its other cells. Columns with no value at all are left out,
 * and so are those that compare threads, unless `compares_threads`. */
json_t *table_packer_pack(const table *tables, size_t count, bool compares_threads);

#endif
