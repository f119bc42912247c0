/* Time by MPI call and call site. */
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "profile/mpi_calls.h"
#include "report/tally_view.h"

typedef struct {
    const char *call;
    uint32_t caller;     /* NO_INDEX when the stack does not have it */
    const char *inlined; /* the function that has the call, if it was inlined into the caller */
    source_position position;
    const char *loop; /* the id of the innermost loop around the call, or NULL */
} call_site;

typedef struct {
    ARRAY(call_site) sites;
    text_pool calls;
} mpi_detail;

static cell call(const row_source *row)
{
    return cell_text(((const call_site *)row->detail)->call);
}

static cell caller(const row_source *row)
{
    const char *inlined = ((const call_site *)row->detail)->inlined;
    return cell_text(inlined ? inlined : row->function ? row->function->name : NULL);
}

static cell loop(const row_source *row)
{
    return cell_text(((const call_site *)row->detail)->loop);
}

static const column CALL = {"call", "Call", STYLE_NAME, 0, .read = call};
static const column CALLER = {"caller", "Caller", STYLE_FUNCTION, 0, .read = caller};
static const column LOOP = {"loop", "In loop", STYLE_LABEL, 6, .read = loop};
/* A call site's own time is that of the call with all below it. */
static const column TOTAL_S = {"total_s", "Total s", STYLE_SECONDS, 2, .read = columns_self_s};
static const column TOTAL_PCT = {"total_pct", "Total %", STYLE_PERCENT, 0,
                                 .read = columns_self_pct};
static const column ERROR = {"total_pct_error", "+/-", STYLE_PERCENT, 0,
                             .read = columns_self_pct_error};

static const column *const DATA_COLUMNS[] = {&CALL,
                                             &CALLER,
                                             &COLUMN_FILE,
                                             &COLUMN_LINE,
                                             &TOTAL_S,
                                             &TOTAL_PCT,
                                             &ERROR,
                                             &COLUMN_SAMPLES,
                                             &COLUMN_MODULE,
                                             &LOOP,
                                             SPREAD_DATA_COLUMNS,
                                             NULL};

static const column *const TEXT_COLUMNS[] = {
    &TOTAL_PCT, &ERROR, &TOTAL_S, &CALL, &CALLER, &COLUMN_SOURCE, &LOOP, SPREAD_TEXT_COLUMNS, NULL};

static call_site site_of(const profile *loaded, uint32_t entry, source_frames *frames)
{
    uint32_t above = loaded->frames.items[entry].caller;
    if (above == NO_INDEX) {
        return (call_site){.caller = NO_INDEX};
    }
    const profile_site *site = &loaded->sites.items[loaded->frames.items[above].site];
    profile_frames_at(loaded, site, frames);
    return (call_site){.caller = site->function,
                       .inlined = frames->count > 1 ? frames->items[0].function : NULL,
                       .position = frames->count ? frames->items[0].position : (source_position){0},
                       .loop = site->loop == NO_INDEX ? NULL : loaded->loops.items[site->loop].id};
}

/* With a line, the copies of a call that the compiler made are one. Without, loops tell calls
 * apart. */
static uint32_t intern_site(mpi_detail *detail, index_map *known, call_site site)
{
    const char *file = site.position.file;
    uint64_t place[] = {site.caller, site.position.line,
                        file ? XXH3_64bits(file, strlen(file)) : (uintptr_t)site.loop};
    uint32_t fresh = (uint32_t)detail->sites.count;
    uint32_t key =
        index_map_intern(known, (uintptr_t)site.call, XXH3_64bits(place, sizeof place), fresh);
    if (key == fresh) {
        ARRAY_PUSH(&detail->sites, site);
    }
    return key;
}

static void describe(void *detail, uint32_t key, row_source *row)
{
    const call_site *site = &((const mpi_detail *)detail)->sites.items[key];
    row->detail = site;
    row->function = site->caller == NO_INDEX ? NULL : &row->loaded->functions.items[site->caller];
    row->position = site->position;
}

static void free_detail(void *shared)
{
    mpi_detail *detail = shared;
    ARRAY_FREE(&detail->sites);
    text_pool_free(&detail->calls);
    free(detail);
}

static void *open_view(const view_inputs *inputs, error *err)
{
    (void)err;
    const profile *loaded = inputs->loaded;
    mpi_detail *detail = memory_new(1, sizeof *detail);
    tally_keys keys = tally_keys_new(loaded, 0);
    index_map known = {0};
    source_frames frames = {0};
    for (uint32_t frame = 0; frame < loaded->frames.count; frame++) {
        keys.of_frame[frame] = NO_INDEX;
        if (inputs->classes[frame].category == CATEGORY_MPI) {
            uint32_t entry = inputs->classes[frame].entry;
            call_site site = site_of(loaded, entry, &frames);
            char *name = mpi_call_of_frame(loaded, entry, frame);
            site.call = text_pool_take(&detail->calls, name ? name : text_copy("[unknown]"));
            keys.of_frame[frame] = intern_site(detail, &known, site);
        }
    }
    keys.count = detail->sites.count;
    ARRAY_FREE(&frames);
    index_map_free(&known);
    return tally_view_open(inputs, keys, &(tally_hooks){detail, describe, .release = free_detail});
}

const view MPI_VIEW = {"mpi",     "MPI calls",     DATA_COLUMNS,     TEXT_COLUMNS,
                       open_view, tally_view_fill, tally_view_close, .needs_stacks = true};
