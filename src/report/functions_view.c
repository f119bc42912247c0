#include "report/maqao_columns.h"
#include "report/tally_view.h"
#include "report/view.h"

static cell unresolved_jumps(const row_source *row)
{
    return row->function && row->function->is_known
               ? cell_integer((int64_t)row->function->unresolved_jumps)
               : UNKNOWN_CELL;
}

static const column *const DATA_COLUMNS[] = {&COLUMN_FUNCTION,
                                             &COLUMN_MODULE,
                                             &COLUMN_FILE,
                                             &COLUMN_LINE,
                                             &COLUMN_SAMPLES,
                                             &COLUMN_SELF_S,
                                             &COLUMN_SELF_PCT,
                                             &COLUMN_SELF_PCT_ERROR,
                                             &COLUMN_TOTAL_S,
                                             &COLUMN_TOTAL_PCT,
                                             SPREAD_DATA_COLUMNS,
                                             &COLUMN_KERNEL_S,
                                             &COLUMN_MODULE_ID,
                                             KEY("unresolved_jumps", unresolved_jumps),
                                             NULL};

static const column *const TEXT_COLUMNS[] = {&COLUMN_SELF_PCT,    &COLUMN_SELF_PCT_ERROR,
                                             &COLUMN_SELF_S,      &COLUMN_KERNEL_S,
                                             &COLUMN_TOTAL_PCT,   &COLUMN_FUNCTION,
                                             &COLUMN_SOURCE,      &COLUMN_MODULE,
                                             SPREAD_TEXT_COLUMNS, NULL};

static const column *const MAQAO_DATA_COLUMNS[] = {
    &MAQAO_FUNCTION,        &MAQAO_MODULE,       &MAQAO_SOURCE,   &MAQAO_COVERAGE,
    &COLUMN_SELF_PCT_ERROR, &COLUMN_SELF_S,      &COLUMN_SAMPLES, &COLUMN_TOTAL_S,
    &COLUMN_TOTAL_PCT,      SPREAD_TEXT_COLUMNS, &COLUMN_FILE,    NULL};

static const column *const MAQAO_TEXT_COLUMNS[] = {
    &MAQAO_FUNCTION,   &MAQAO_TEXT_MODULE,     &MAQAO_TEXT_SOURCE,
    &MAQAO_COVERAGE,   &COLUMN_SELF_PCT_ERROR, &COLUMN_SELF_S,
    &COLUMN_TOTAL_PCT, SPREAD_TEXT_COLUMNS,    NULL};

static void describe(void *detail, uint32_t key, row_source *row)
{
    (void)detail;
    if (key < row->loaded->functions.count) {
        row->function = &row->loaded->functions.items[key];
        row->position = row->function->position;
    } else {
        row->label = UNSAMPLED_LABEL;
    }
}

static void *open_view(const view_inputs *inputs, error *err)
{
    (void)err;
    return tally_view_open(inputs, tally_keys_of_functions(inputs->loaded),
                           &(tally_hooks){.describe = describe});
}

const view FUNCTIONS_VIEW = {"functions", "Functions",     DATA_COLUMNS,     TEXT_COLUMNS,
                             open_view,   tally_view_fill, tally_view_close, .has_events = true};

const view MAQAO_FUNCTIONS_VIEW = {"functions",        "Functions",       MAQAO_DATA_COLUMNS,
                                   MAQAO_TEXT_COLUMNS, open_view,         tally_view_fill,
                                   tally_view_close,   .has_events = true};
