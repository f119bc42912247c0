#include "report/loops_view.h"

#include <inttypes.h>

#include "analysis/vector_use.h"
#include "base/memory.h"
#include "report/tally_view.h"
#include "report/view.h"

/* Worked out when a loop is first shown. */
typedef struct {
    bool is_known;
    vector_use use;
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
    static const char *const names[2][2] = {{"single", "outermost"}, {"innermost", "between"}};
    return cell_text(names[row->loop->parent != NO_INDEX][row->loop->shape->has_children]);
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

static cell remark(const row_source *row)
{
    const profile_loop *loop = row->loop;
    char *text = loop->shape->is_irreducible ? text_copy("irreducible") : NULL;
    if (loop->versions > 1) {
        uint32_t number = 0;
        for (const profile_loop *other = &row->loaded->loops.items[loop->first_version];
             other <= loop; other++) {
            number += other->first_version == loop->first_version;
        }
        text_append(&text, "%sversion %" PRIu32 "/%" PRIu32, text ? ", " : "", number,
                    loop->versions);
    }
    return cell_text(text_pool_take(row->texts, text));
}

static const column ID = {"id", "Loop", STYLE_LABEL, 1, .read = id};
static const column LEVEL = {"level", "Level", STYLE_LABEL, 3, .read = level};
static const column NEST_PCT = {"nest_pct", "Nest %", STYLE_PERCENT, 7, .read = nest_pct};
static const column VECTOR_BRIEF = {NULL, "Vector", STYLE_LABEL, 3, .read = vector_brief};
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
                                             &COLUMN_MODULE_ID,
                                             KEY("irreducible", irreducible),
                                             KEY("source_loop", source_loop),
                                             KEY("versions", versions),
                                             NULL};

static const column *const TEXT_COLUMNS[] = {&COLUMN_SELF_PCT,
                                             &COLUMN_SELF_PCT_ERROR,
                                             &COLUMN_SELF_S,
                                             &NEST_PCT,
                                             &COLUMN_TOTAL_PCT,
                                             &ID,
                                             &COLUMN_FUNCTION,
                                             &COLUMN_SOURCE,
                                             &LEVEL,
                                             &VECTOR_BRIEF,
                                             &COLUMN_MODULE,
                                             &COLUMN_MIN_S,
                                             &COLUMN_MEAN_S,
                                             &COLUMN_MAX_S,
                                             &COLUMN_MAX_AT,
                                             &REMARK,
                                             NULL};

const column *const LOOPS_BRIEF_COLUMNS[] = {
    &COLUMN_SELF_PCT, &COLUMN_SELF_PCT_ERROR, &ID, &COLUMN_FUNCTION,
    &COLUMN_SOURCE,   &VECTOR_BRIEF,          NULL};

static void describe(void *details, uint32_t key, row_source *row)
{
    const profile_loop *loop = &row->loaded->loops.items[key];
    row->loop = loop;
    row->function = &row->loaded->functions.items[loop->function];
    row->position = (source_position){loop->shape->file, loop->shape->line_first};
    row->last_line = loop->shape->line_last;
    loop_detail *detail = (loop_detail *)details + key;
    if (!detail->is_known) {
        const profile_module *module = &row->loaded->modules.items[row->function->module];
        *detail = (loop_detail){true, vector_use_of(module->code, loop->shape, module->sve_bits)};
    }
    row->detail = detail;
}

static void *open_view(const profile *loaded)
{
    return tally_view_open(loaded, tally_keys_of_loops(loaded), describe,
                           memory_new(loaded->loops.count, sizeof(loop_detail)));
}

const view LOOPS_VIEW = {"loops",   "Loops",         DATA_COLUMNS,    TEXT_COLUMNS,
                         open_view, tally_view_fill, tally_view_close};
