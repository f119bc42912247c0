/* Code with no line information gets one row for each function, so no sample goes missing. */
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "report/tally_view.h"
#include "report/view.h"

typedef struct {
    uint32_t function;
    source_position position;
    const char *inlined; /* the inlined function that the line belongs to, or NULL */
} source_line;

static cell inlined(const row_source *row)
{
    return cell_text(((const source_line *)row->detail)->inlined);
}

static const column INLINED = {"inlined", "Inlined from", STYLE_FUNCTION, 3, .read = inlined};

static const column *const DATA_COLUMNS[] = {&COLUMN_FILE,
                                             &COLUMN_LINE,
                                             &COLUMN_FUNCTION,
                                             &COLUMN_MODULE,
                                             &COLUMN_SAMPLES,
                                             &COLUMN_SELF_S,
                                             &COLUMN_SELF_PCT,
                                             &COLUMN_SELF_PCT_ERROR,
                                             SPREAD_DATA_COLUMNS,
                                             &COLUMN_KERNEL_S,
                                             &COLUMN_MODULE_ID,
                                             &INLINED,
                                             NULL};

static const column *const TEXT_COLUMNS[] = {
    &COLUMN_SELF_PCT, &COLUMN_SELF_PCT_ERROR, &COLUMN_SELF_S,
    &COLUMN_SOURCE,   &COLUMN_FUNCTION,       &INLINED,
    &COLUMN_MODULE,   SPREAD_TEXT_COLUMNS,    NULL};

static source_line line_of_site(const profile *loaded, const profile_site *site,
                                source_frames *frames)
{
    source_line found = {.function = site->function};
    profile_frames_at(loaded, site, frames);
    if (frames->count) {
        found.position = frames->items[0].position;
        found.inlined = frames->count > 1 ? frames->items[0].function : NULL;
    }
    return found;
}

static void describe(void *lines, uint32_t key, row_source *row)
{
    const source_line *line = (const source_line *)lines + key;
    row->function = &row->loaded->functions.items[line->function];
    row->position = line->position;
    row->detail = line;
}

static void *open_view(const view_inputs *inputs, error *err)
{
    (void)err;
    const profile *loaded = inputs->loaded;
    ARRAY(source_line) lines = {0};
    index_map known = {0};
    source_frames frames = {0};
    uint32_t *key_of_site = memory_new(loaded->sites.count, sizeof(uint32_t));
    for (size_t i = 0; i < loaded->sites.count; i++) {
        source_line line = line_of_site(loaded, &loaded->sites.items[i], &frames);
        const char *file = line.position.file ? line.position.file : "";
        uint32_t fresh = (uint32_t)lines.count;
        key_of_site[i] =
            index_map_intern(&known, XXH3_64bits(file, strlen(file)),
                             (uint64_t)line.function << 32 | line.position.line, fresh);
        if (key_of_site[i] == fresh) {
            ARRAY_PUSH(&lines, line);
        }
    }
    tally_keys keys = tally_keys_new(loaded, lines.count);
    keys.wants_counts = true;
    for (size_t i = 0; i < loaded->frames.count; i++) {
        keys.of_frame[i] = key_of_site[loaded->frames.items[i].site];
    }
    free(key_of_site);
    ARRAY_FREE(&frames);
    index_map_free(&known);
    return tally_view_open(inputs, keys, &(tally_hooks){lines.items, describe, .release = free});
}

const view LINES_VIEW = {"lines",   "Lines",         DATA_COLUMNS,     TEXT_COLUMNS,
                         open_view, tally_view_fill, tally_view_close, .has_events = true};
