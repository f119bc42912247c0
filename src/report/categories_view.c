#include "report/tally_view.h"

static cell category(const row_source *row)
{
    return cell_text(row->label);
}

static const column CATEGORY = {"category", "Category", STYLE_NAME, 0, .read = category};

static const column *const DATA_COLUMNS[] = {&CATEGORY,
                                             &COLUMN_SELF_S,
                                             &COLUMN_SELF_PCT,
                                             &COLUMN_SELF_PCT_ERROR,
                                             &COLUMN_SAMPLES,
                                             SPREAD_DATA_COLUMNS,
                                             NULL};

static const column *const TEXT_COLUMNS[] = {
    &COLUMN_SELF_PCT, &COLUMN_SELF_PCT_ERROR, &COLUMN_SELF_S, &CATEGORY, SPREAD_TEXT_COLUMNS, NULL};

static void describe(void *detail, uint32_t key, row_source *row)
{
    (void)detail;
    row->label = category_name(row->inputs->categories, key);
}

static void *open_view(const view_inputs *inputs, error *err)
{
    (void)err;
    return tally_view_open(inputs, tally_keys_of_categories(inputs),
                           &(tally_hooks){.describe = describe});
}

const view CATEGORIES_VIEW = {"categories",     "Categories",        DATA_COLUMNS,
                              TEXT_COLUMNS,     open_view,           tally_view_fill,
                              tally_view_close, .needs_stacks = true};
