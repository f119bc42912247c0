#include "report/event_columns.h"

#include <math.h>

#include "report/columns.h"

enum {
    /* With this many samples of each event, the 95% interval of their ratio is within 40%. */
    FEWEST_SAMPLES = 50,
    /* A row belongs to one type of core if the others have under this part of its cycles. */
    MINOR_DIVISOR = 20,
};

static const double Z_95 = 1.96;

static bool is_counted(const row_source *row, uint32_t event)
{
    return event != NO_INDEX && (row->threads->events >> event & 1);
}

static cell event_count(const row_source *row)
{
    size_t event = row->field->event;
    return is_counted(row, (uint32_t)event) ? cell_integer((int64_t)row->sums->counts[event])
                                            : UNKNOWN_CELL;
}

static cell cycles_of_type(const row_source *row)
{
    return is_counted(row, row->loaded->cycles_event)
               ? cell_integer((int64_t)row->sums->paces[row->field->event].cycles.count)
               : UNKNOWN_CELL;
}

static cell ratio(const row_source *row, const core_pace *pace)
{
    bool is_known = pace && is_counted(row, row->loaded->cycles_event) &&
                    is_counted(row, row->loaded->instructions_event) && pace->cycles.count > 0 &&
                    pace->cycles.samples >= FEWEST_SAMPLES &&
                    pace->instructions.samples >= FEWEST_SAMPLES;
    return is_known ? cell_real((double)pace->instructions.count / (double)pace->cycles.count)
                    : UNKNOWN_CELL;
}

/* That of the type of core on which the row ran, or NULL: unlike cycles have no common ratio. */
static const core_pace *sole_pace(const row_source *row)
{
    const core_pace *best = row->sums->paces;
    uint64_t all = 0;
    for (size_t i = 0; i < CORE_TYPE_LIMIT; i++) {
        all += row->sums->paces[i].cycles.count;
        best = row->sums->paces[i].cycles.count > best->cycles.count ? &row->sums->paces[i] : best;
    }
    return all - best->cycles.count <= all / MINOR_DIVISOR ? best : NULL;
}

static cell ipc(const row_source *row)
{
    return ratio(row, sole_pace(row));
}

static cell ipc_error(const row_source *row)
{
    const core_pace *pace = sole_pace(row);
    cell value = ratio(row, pace);
    if (!pace || value.kind == CELL_UNKNOWN) {
        return UNKNOWN_CELL;
    }
    double variance = 1 / (double)pace->cycles.samples + 1 / (double)pace->instructions.samples;
    return cell_real(value.real * Z_95 * sqrt(variance));
}

static cell ipc_of_type(const row_source *row)
{
    return ratio(row, &row->sums->paces[row->field->event]);
}

static void add_types(event_columns *columns, const profile *loaded, bool has_ipc)
{
    for (size_t i = 0; i < loaded->core_types.count; i++) {
        const char *type = *loaded->core_types.items[i] ? loaded->core_types.items[i] : "others";
        const char *cycles = text_pool_take(&columns->names, text_format("cycles@%s", type));
        const char *pace = text_pool_take(&columns->names, text_format("ipc@%s", type));
        ARRAY_PUSH(&columns->all,
                   (column){cycles, cycles, STYLE_COUNT, 7, .read = cycles_of_type, .event = i});
        if (has_ipc) {
            ARRAY_PUSH(&columns->all,
                       (column){pace, pace, STYLE_RATIO, 1, .read = ipc_of_type, .event = i});
        }
    }
}

event_columns event_columns_make(const profile *loaded)
{
    event_columns columns = {0};
    for (size_t i = 0; i < loaded->events.count; i++) {
        const char *name = loaded->events.items[i];
        ARRAY_PUSH(&columns.all,
                   (column){name, name, STYLE_COUNT, 0, .read = event_count, .event = i});
    }
    bool has_cycles = loaded->cycles_event != NO_INDEX;
    bool has_ipc = has_cycles && loaded->instructions_event != NO_INDEX;
    if (has_ipc) {
        ARRAY_PUSH(&columns.all, (column){"ipc", "ipc", STYLE_RATIO, 0, .read = ipc});
        ARRAY_PUSH(&columns.all, (column){.key = "ipc_error", .read = ipc_error});
    }
    if (has_cycles && loaded->core_types.count > 1) {
        add_types(&columns, loaded, has_ipc);
    }
    return columns;
}

void event_columns_free(event_columns *columns)
{
    ARRAY_FREE(&columns->all);
    text_pool_free(&columns->names);
}
