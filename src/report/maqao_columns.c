#include "report/maqao_columns.h"

static cell function_name(const row_source *row)
{
    return COLUMN_FUNCTION.read(row);
}

static cell module_name(const row_source *row)
{
    return COLUMN_MODULE.read(row);
}

static cell or_dash(cell value)
{
    return value.kind == CELL_UNKNOWN ? cell_text("-") : value;
}

static cell module_or_dash(const row_source *row)
{
    return or_dash(module_name(row));
}

static cell source_or_dash(const row_source *row)
{
    return or_dash(columns_source(row));
}

const column MAQAO_FUNCTION = {"Function Name", "Function Name", STYLE_FUNCTION,
                               .read = function_name};
const column MAQAO_MODULE = {"Module", .read = module_name};
const column MAQAO_SOURCE = {"Source Info", .read = columns_source};
const column MAQAO_COVERAGE = {"Coverage (%)", "Coverage (%)", STYLE_PERCENT,
                               .read = columns_self_pct};
const column MAQAO_TEXT_MODULE = {NULL, "Module", STYLE_NAME, .read = module_or_dash};
const column MAQAO_TEXT_SOURCE = {NULL, "Source Info", STYLE_NAME, .read = source_or_dash};
