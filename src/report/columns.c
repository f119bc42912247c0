#include "report/columns.h"

#include <inttypes.h>

#include "analysis/sampling_error.h"

void columns_add_row(table *rows, row_source row)
{
    row.texts = &rows->texts;
    for (size_t i = 0; i < rows->column_count; i++) {
        row.field = rows->columns[i];
        cell value = row.field->read(&row);
        ARRAY_PUSH(&rows->cells, value);
    }
    rows->row_count++;
}

cell columns_percent(const row_source *row, double seconds)
{
    return cell_real(100 * seconds / row->threads->base_s);
}

static cell function_name(const row_source *row)
{
    return cell_text(row->function ? row->function->name : row->label);
}

static const profile_module *module_of(const row_source *row)
{
    return row->function ? &row->loaded->modules.items[row->function->module] : NULL;
}

static cell module_name(const row_source *row)
{
    return cell_text(module_of(row) ? module_of(row)->name : NULL);
}

static cell module_id(const row_source *row)
{
    return cell_text(module_of(row) ? module_of(row)->identity : NULL);
}

static cell file(const row_source *row)
{
    char *moved = module_of(row)
                      ? source_finder_move(module_of(row)->sources.moves, row->position.file)
                      : NULL;
    return cell_text(moved ? text_pool_take(row->texts, moved) : row->position.file);
}

static cell line(const row_source *row)
{
    return row->position.line ? cell_integer(row->position.line) : UNKNOWN_CELL;
}

cell columns_source(const row_source *row)
{
    if (!row->position.file) {
        return UNKNOWN_CELL;
    }
    char *text = text_copy(text_base_name(row->position.file));
    if (row->position.line) {
        text_append(&text, ":%" PRIu32, row->position.line);
    }
    if (row->last_line > row->position.line) {
        text_append(&text, "-%" PRIu32, row->last_line);
    }
    return cell_text(text_pool_take(row->texts, text));
}

static cell samples(const row_source *row)
{
    return cell_integer((int64_t)row->sums->samples);
}

cell columns_self_s(const row_source *row)
{
    return cell_real(row->sums->self_s);
}

cell columns_self_pct(const row_source *row)
{
    return columns_percent(row, row->sums->self_s);
}

/* Every period of CPU time is a trial, whether or not it gave a sample. */
cell columns_error(const row_source *row, double seconds)
{
    const group *threads = row->threads;
    return threads->base_s > 0
               ? cell_real(100 * sampling_error_of_share(seconds / threads->base_s,
                                                         threads->base_s * threads->rate_hz))
               : UNKNOWN_CELL;
}

cell columns_self_pct_error(const row_source *row)
{
    return columns_error(row, row->sums->self_s);
}

static cell kernel_s(const row_source *row)
{
    return row->threads->samples_kernel ? cell_real(row->sums->kernel_s) : UNKNOWN_CELL;
}

static cell total_s(const row_source *row)
{
    return row->threads->has_stacks ? cell_real(row->sums->total_s) : UNKNOWN_CELL;
}

cell columns_total_pct(const row_source *row)
{
    return row->threads->has_stacks ? columns_percent(row, row->sums->total_s) : UNKNOWN_CELL;
}

static cell min_s(const row_source *row)
{
    return cell_real(row->sums->min_s);
}

static cell mean_s(const row_source *row)
{
    return cell_real(row->sums->mean_s);
}

static cell max_s(const row_source *row)
{
    return cell_real(row->sums->max_s);
}

char *columns_name_member(const group *threads, const grouped_thread *member)
{
    bool has_other_process = false;
    bool has_sibling = false;
    for (size_t i = 0; i < threads->member_count && !(has_other_process && has_sibling); i++) {
        const grouped_thread *other = &threads->members[i];
        if (other->is_working && other != member) {
            has_other_process |= other->process != member->process;
            has_sibling |= other->process == member->process;
        }
    }
    char *name = NULL;
    if (has_other_process && member->process->rank != UNKNOWN) {
        name = text_format("rank %" PRId64, member->process->rank);
    } else if (has_other_process) {
        name = text_format("pid %" PRId64, member->process->pid);
    }
    if (has_sibling || !name) {
        text_append(&name, "%sthread %" PRIu32, name ? " " : "", member->thread->ordinal);
    }
    return name;
}

static cell max_at(const row_source *row)
{
    const grouped_thread *member = row->sums->max_member;
    return member ? cell_text(text_pool_take(row->texts, columns_name_member(row->threads, member)))
                  : UNKNOWN_CELL;
}

static cell max_node(const row_source *row)
{
    return row->sums->max_member ? cell_text(row->sums->max_member->recorder->node) : UNKNOWN_CELL;
}

static cell max_rank(const row_source *row)
{
    return row->sums->max_member ? cell_integer(row->sums->max_member->process->rank)
                                 : UNKNOWN_CELL;
}

static cell max_pid(const row_source *row)
{
    return row->sums->max_member ? cell_integer(row->sums->max_member->process->pid) : UNKNOWN_CELL;
}

static cell max_tid(const row_source *row)
{
    return row->sums->max_member ? cell_integer(row->sums->max_member->thread->tid) : UNKNOWN_CELL;
}

const column COLUMN_FUNCTION = {"function", "Function", STYLE_FUNCTION, 0, .read = function_name};
const column COLUMN_MODULE = {"module", "Module", STYLE_NAME, 6, .read = module_name};
const column COLUMN_MODULE_ID = {.key = "module_id", .read = module_id};
const column COLUMN_FILE = {.key = "file", .read = file};
const column COLUMN_LINE = {.key = "line", .read = line};
const column COLUMN_SOURCE = {NULL, "Source", STYLE_NAME, 0, .read = columns_source};
const column COLUMN_SAMPLES = {.key = "samples", .read = samples};
const column COLUMN_SELF_S = {"self_s", "Self s", STYLE_SECONDS, 3, .read = columns_self_s};
const column COLUMN_SELF_PCT = {"self_pct", "Self %", STYLE_PERCENT, 0, .read = columns_self_pct};
const column COLUMN_SELF_PCT_ERROR = {"self_pct_error", "+/-", STYLE_PERCENT, 0,
                                      .read = columns_self_pct_error};
const column COLUMN_TOTAL_S = {.key = "total_s", .read = total_s};
const column COLUMN_TOTAL_PCT = {"total_pct", "Total %", STYLE_PERCENT, 2,
                                 .read = columns_total_pct};
const column COLUMN_KERNEL_S = {"kernel_s", "Kernel s", STYLE_SECONDS, 8, .read = kernel_s};
const column COLUMN_MIN_S = {"min_s", "Min s", STYLE_SECONDS, 8, min_s, .compares_threads = true};
const column COLUMN_MEAN_S = {"mean_s", "Mean s", STYLE_SECONDS,
                              5,        mean_s,   .compares_threads = true};
const column COLUMN_MAX_S = {"max_s", "Max s", STYLE_SECONDS, 5, max_s, .compares_threads = true};
const column COLUMN_MAX_AT = {"max_at", "Max at", STYLE_LABEL, 4, max_at, .compares_threads = true};
const column COLUMN_MAX_NODE = {.key = "max_node", .read = max_node};
const column COLUMN_MAX_RANK = {.key = "max_rank", .read = max_rank};
const column COLUMN_MAX_PID = {.key = "max_pid", .read = max_pid};
const column COLUMN_MAX_TID = {.key = "max_tid", .read = max_tid};
