#include <inttypes.h>
#include <string.h>

#include "analysis/vector_use.h"
#include "base/memory.h"
#include "report/maqao_columns.h"
#include "report/tally_view.h"
#include "report/view.h"

typedef struct {
    bool has_use; /* it is worked out when the loop is first shown */
    vector_use use;
    double versions_s; /* the self time of all its versions in the group at hand */
} loop_detail;

static const char *id_of(const row_source *row, uint32_t loop)
{
    return loop == NO_INDEX ? NULL : row->loaded->loops.items[loop].id;
}

static cell id(const row_source *row)
{
    return cell_text(row->loop->id);
}

static cell parent(const row_source *row)
{
    return cell_text(id_of(row, row->loop->parent));
}

static cell level(const row_source *row)
{
    return cell_text(function_loop_level(row->loop->shape));
}

static cell maqao_level(const row_source *row)
{
    static const char *const NAMES[2][2] = {{"Single", "Outermost"}, {"Innermost", "InBetween"}};
    const function_loop *shape = row->loop->shape;
    return cell_text(NAMES[shape->parent != NO_INDEX][shape->has_children]);
}

static cell line_first(const row_source *row)
{
    return row->position.line ? cell_integer(row->position.line) : UNKNOWN_CELL;
}

static cell line_last(const row_source *row)
{
    return row->last_line ? cell_integer(row->last_line) : UNKNOWN_CELL;
}

static cell nest_s(const row_source *row)
{
    return cell_real(row->sums->nest_s);
}

static cell nest_pct(const row_source *row)
{
    return columns_percent(row, row->sums->nest_s);
}

static const vector_use *use_of(const row_source *row)
{
    return &((const loop_detail *)row->detail)->use;
}

static cell vector_pct(const row_source *row)
{
    const vector_use *use = use_of(row);
    return use->float_instructions
               ? cell_real(100.0 * use->packed_float_instructions / use->float_instructions)
               : UNKNOWN_CELL;
}

static cell vector_bits(const row_source *row)
{
    return cell_integer(use_of(row)->widest_bits);
}

static cell vector_brief(const row_source *row)
{
    const vector_use *use = use_of(row);
    if (!use->widest_bits) {
        return cell_text(use->float_instructions ? "scalar" : NULL);
    }
    char *text = use->packed_float_instructions
                     ? text_format("%.0f%% %" PRIu32 "b", vector_pct(row).real, use->widest_bits)
                     : text_format("int %" PRIu32 "b", use->widest_bits);
    return cell_text(text_pool_take(row->texts, text));
}

static cell irreducible(const row_source *row)
{
    return cell_flag(row->loop->shape->is_irreducible);
}

static cell source_loop(const row_source *row)
{
    return cell_text(id_of(row, row->loop->first_version));
}

static cell versions(const row_source *row)
{
    return cell_integer(row->loop->versions);
}

static cell versions_pct(const row_source *row)
{
    return columns_percent(row, ((const loop_detail *)row->detail)->versions_s);
}

/* "2/3 41.0%": which version this is, and the share of them all. */
static cell version_brief(const row_source *row)
{
    const profile_loop *loop = row->loop;
    if (loop->versions == 1) {
        return UNKNOWN_CELL;
    }
    uint32_t number = 0;
    for (const profile_loop *other = &row->loaded->loops.items[loop->first_version]; other <= loop;
         other++) {
        number += other->first_version == loop->first_version;
    }
    return cell_text(
        text_pool_take(row->texts, text_format("%" PRIu32 "/%" PRIu32 " %.1f%%", number,
                                               loop->versions, versions_pct(row).real)));
}

static cell several_versions(const row_source *row)
{
    return row->loop->versions > 1 ? versions(row) : UNKNOWN_CELL;
}

static cell remark(const row_source *row)
{
    return cell_text(row->loop->shape->is_irreducible ? "irreducible" : NULL);
}

static const column ID = {"id", "Loop", STYLE_LABEL, 0, .read = id};
static const column LEVEL = {"level", "Level", STYLE_LABEL, 3, .read = level};
/* It matters less here than for functions, so it gives way sooner. */
static const column TOTAL_PCT = {"total_pct", "Total %", STYLE_PERCENT, 6,
                                 .read = columns_total_pct};
static const column NEST_PCT = {"nest_pct", "Nest %", STYLE_PERCENT, 7, .read = nest_pct};
static const column VECTOR_BRIEF = {NULL, "Vector", STYLE_LABEL, 3, .read = vector_brief};
static const column VERSION_BRIEF = {NULL, "Version", STYLE_LABEL, 1, .read = version_brief};
static const column SEVERAL_VERSIONS = {NULL, "Versions", STYLE_COUNT, 1, .read = several_versions};
static const column REMARK = {NULL, "Remark", STYLE_LABEL, 9, .read = remark};

static const column *const DATA_COLUMNS[] = {&ID,
                                             KEY("parent", parent),
                                             &LEVEL,
                                             &COLUMN_FUNCTION,
                                             &COLUMN_MODULE,
                                             &COLUMN_FILE,
                                             KEY("line_first", line_first),
                                             KEY("line_last", line_last),
                                             &COLUMN_SAMPLES,
                                             &COLUMN_SELF_S,
                                             &COLUMN_SELF_PCT,
                                             &COLUMN_SELF_PCT_ERROR,
                                             KEY("nest_s", nest_s),
                                             &NEST_PCT,
                                             &COLUMN_TOTAL_S,
                                             &COLUMN_TOTAL_PCT,
                                             &COLUMN_MIN_S,
                                             &COLUMN_MEAN_S,
                                             &COLUMN_MAX_S,
                                             KEY("vector_pct", vector_pct),
                                             KEY("vector_bits", vector_bits),
                                             &COLUMN_MAX_AT,
                                             &COLUMN_MAX_NODE,
                                             &COLUMN_MAX_RANK,
                                             &COLUMN_MAX_PID,
                                             &COLUMN_MAX_TID,
                                             &COLUMN_KERNEL_S,
                                             &COLUMN_MODULE_ID,
                                             KEY("irreducible", irreducible),
                                             KEY("source_loop", source_loop),
                                             KEY("versions", versions),
                                             KEY("versions_pct", versions_pct),
                                             NULL};

static const column *const TEXT_COLUMNS[] = {&COLUMN_SELF_PCT, &COLUMN_SELF_PCT_ERROR,
                                             &COLUMN_SELF_S,   &NEST_PCT,
                                             &TOTAL_PCT,       &ID,
                                             &COLUMN_FUNCTION, &COLUMN_SOURCE,
                                             &VERSION_BRIEF,   &LEVEL,
                                             &VECTOR_BRIEF,    &COLUMN_MODULE,
                                             &COLUMN_MIN_S,    &COLUMN_MEAN_S,
                                             &COLUMN_MAX_S,    &COLUMN_MAX_AT,
                                             &REMARK,          NULL};

static const column *const SOURCE_DATA_COLUMNS[] = {&ID,
                                                    &COLUMN_FUNCTION,
                                                    &COLUMN_MODULE,
                                                    &COLUMN_FILE,
                                                    KEY("line_first", line_first),
                                                    KEY("line_last", line_last),
                                                    KEY("versions", versions),
                                                    &COLUMN_SELF_S,
                                                    &COLUMN_SELF_PCT,
                                                    &COLUMN_SELF_PCT_ERROR,
                                                    NULL};

static const column *const SOURCE_TEXT_COLUMNS[] = {
    &COLUMN_SELF_PCT, &COLUMN_SELF_PCT_ERROR, &ID,           &COLUMN_FUNCTION,
    &COLUMN_SOURCE,   &SEVERAL_VERSIONS,      &VECTOR_BRIEF, NULL};

static const column MAQAO_ID = {"Loop ID", "Loop ID", STYLE_LABEL, 0, .read = id};
static const column MAQAO_LEVEL = {"Level", "Level", STYLE_LABEL, 0, .read = maqao_level};

static const column *const MAQAO_DATA_COLUMNS[] = {&MAQAO_ID,
                                                   &MAQAO_MODULE,
                                                   &MAQAO_FUNCTION,
                                                   &MAQAO_SOURCE,
                                                   &MAQAO_LEVEL,
                                                   &MAQAO_COVERAGE,
                                                   &COLUMN_SELF_PCT_ERROR,
                                                   &COLUMN_SELF_S,
                                                   &COLUMN_SAMPLES,
                                                   &NEST_PCT,
                                                   &COLUMN_TOTAL_PCT,
                                                   SPREAD_TEXT_COLUMNS,
                                                   KEY("vector_pct", vector_pct),
                                                   &COLUMN_FILE,
                                                   NULL};

static const column *const MAQAO_TEXT_COLUMNS[] = {
    &MAQAO_ID,    &MAQAO_TEXT_MODULE, &MAQAO_FUNCTION,        &MAQAO_TEXT_SOURCE,
    &MAQAO_LEVEL, &MAQAO_COVERAGE,    &COLUMN_SELF_PCT_ERROR, &COLUMN_SELF_S,
    &NEST_PCT,    &VECTOR_BRIEF,      SPREAD_TEXT_COLUMNS,    NULL};

static void describe(void *details, uint32_t key, row_source *row)
{
    const profile_loop *loop = &row->loaded->loops.items[key];
    row->loop = loop;
    row->function = &row->loaded->functions.items[loop->function];
    row->position = (source_position){loop->shape->file, loop->shape->line_first};
    row->last_line = loop->shape->line_last;
    loop_detail *detail = (loop_detail *)details + key;
    if (!detail->has_use) {
        const profile_module *module = &row->loaded->modules.items[row->function->module];
        detail->use = vector_use_of(module->code, loop->shape, module->sve_bits);
        detail->has_use = true;
    }
    row->detail = detail;
}

/* One row for each source loop with self time: that of its hottest version, with the time of all.
 */
static tally_rows merge_versions(const profile *loaded, loop_detail *details, const tally_rows *all)
{
    tally_rows merged = {0};
    index_map known = {0};
    ARRAY_RESERVE(&merged, all->count);
    for (size_t i = 0; i < all->count; i++) {
        const tally_row *row = &all->items[i];
        uint32_t first = loaded->loops.items[row->key].first_version;
        uint32_t index = index_map_intern(&known, first, 0, (uint32_t)merged.count);
        if (index == merged.count) {
            ARRAY_PUSH(&merged, *row);
        } else {
            merged.items[index].self_s += row->self_s;
        }
    }
    for (size_t i = 0; i < all->count; i++) {
        uint32_t key = all->items[i].key;
        uint32_t index = index_map_get(&known, loaded->loops.items[key].first_version, 0);
        details[key].versions_s = merged.items[index].self_s;
    }
    index_map_free(&known);
    ARRAY_SORT(&merged, tally_compare_rows);
    while (merged.count && ARRAY_LAST(&merged)->self_s == 0) {
        merged.count--;
    }
    return merged;
}

/* For people, the leading rows are put in the order of their source loops. */
static void keep_versions_together(const profile *loaded, void *details, tally_rows *all,
                                   size_t movable)
{
    tally_rows merged = merge_versions(loaded, details, all);
    size_t shown = movable < all->count ? movable : all->count;
    for (size_t source = 0, placed = 0; source < merged.count && placed < shown; source++) {
        uint32_t first = loaded->loops.items[merged.items[source].key].first_version;
        for (size_t i = placed; i < shown; i++) {
            tally_row row = all->items[i];
            if (loaded->loops.items[row.key].first_version == first) {
                memmove(all->items + placed + 1, all->items + placed, (i - placed) * sizeof row);
                all->items[placed++] = row;
            }
        }
    }
    ARRAY_FREE(&merged);
}

static void show_source_loops(const profile *loaded, void *details, tally_rows *all, size_t movable)
{
    (void)movable;
    tally_rows merged = merge_versions(loaded, details, all);
    ARRAY_FREE(all);
    *all = merged;
}

static void *open_with(const view_inputs *inputs, tally_keys keys, tally_hooks hooks)
{
    hooks.detail = memory_new(inputs->loaded->loops.count, sizeof(loop_detail));
    hooks.describe = describe;
    hooks.release = free;
    return tally_view_open(inputs, keys, &hooks);
}

static void *open_loops(const view_inputs *inputs, error *err)
{
    (void)err;
    return open_with(inputs, tally_keys_of_loops(inputs->loaded),
                     (tally_hooks){.arrange = keep_versions_together});
}

/* Hottest first, since scripts take the leading rows. */
static void *open_unarranged(const view_inputs *inputs, error *err)
{
    (void)err;
    return open_with(inputs, tally_keys_of_loops(inputs->loaded), (tally_hooks){0});
}

static void *open_source_loops(const view_inputs *inputs, error *err)
{
    (void)err;
    tally_keys keys = tally_keys_of_loops(inputs->loaded);
    tally_keys_drop_runtime(inputs, &keys);
    return open_with(inputs, keys, (tally_hooks){.arrange = show_source_loops});
}

const view LOOPS_VIEW = {"loops",    "Loops",         DATA_COLUMNS,     TEXT_COLUMNS,
                         open_loops, tally_view_fill, tally_view_close, .has_events = true};

const view SOURCE_LOOPS_VIEW = {
    "loops",           "Loops",         SOURCE_DATA_COLUMNS, SOURCE_TEXT_COLUMNS,
    open_source_loops, tally_view_fill, tally_view_close,    .has_events = false};

const view MAQAO_LOOPS_VIEW = {
    "loops",         "Loops",         MAQAO_DATA_COLUMNS, MAQAO_TEXT_COLUMNS,
    open_unarranged, tally_view_fill, tally_view_close,   .has_events = true};
