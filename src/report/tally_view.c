#include "report/tally_view.h"

#include "base/memory.h"

typedef struct {
    const profile *loaded;
    tally *sums;
    key_describer *describe;
    row_arranger *arrange;
    void *detail;
} tally_view;

void *tally_view_open(const profile *loaded, tally_keys keys, key_describer *describe,
                      row_arranger *arrange, void *detail)
{
    return memory_copy(&(tally_view){loaded, tally_new(loaded, keys), describe, arrange, detail}, 1,
                       sizeof(tally_view));
}

void tally_view_fill(void *shared, const group *threads, size_t limit, table *rows)
{
    tally_view *self = shared;
    tally_rows all = tally_group(self->sums, threads);
    if (self->arrange) {
        self->arrange(self->loaded, self->detail, &all, limit, rows);
    }
    const row_source blank = {.loaded = self->loaded, .threads = threads, .texts = &rows->texts};
    double omitted_s = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (i < limit) {
            row_source row = blank;
            row.sums = &all.items[i];
            self->describe(self->detail, all.items[i].key, &row);
            table_add_row(rows, &row);
        } else {
            rows->omitted_rows++;
            omitted_s += all.items[i].self_s;
        }
    }
    rows->omitted_pct = columns_percent(&blank, omitted_s);
    ARRAY_FREE(&all);
}

void tally_view_close(void *shared)
{
    tally_view *self = shared;
    tally_free(self->sums);
    free(self->detail);
    free(self);
}

static const profile_site *site_of_frame(const profile *loaded, size_t frame)
{
    return &loaded->sites.items[loaded->frames.items[frame].site];
}

tally_keys tally_keys_of_sites(const profile *loaded, const uint32_t *key_of_site, size_t count)
{
    tally_keys keys = {.count = count,
                       .of_frame = memory_new(loaded->frames.count, sizeof(uint32_t)),
                       .unsampled = NO_INDEX};
    for (size_t i = 0; i < loaded->frames.count; i++) {
        keys.of_frame[i] = key_of_site[loaded->frames.items[i].site];
    }
    return keys;
}

tally_keys tally_keys_of_functions(const profile *loaded)
{
    tally_keys keys = {.count = loaded->functions.count + 1,
                       .of_frame = memory_new(loaded->frames.count, sizeof(uint32_t)),
                       .unsampled = (uint32_t)loaded->functions.count,
                       .wants_totals = true};
    for (size_t i = 0; i < loaded->frames.count; i++) {
        keys.of_frame[i] = site_of_frame(loaded, i)->function;
    }
    return keys;
}

tally_keys tally_keys_of_loops(const profile *loaded)
{
    tally_keys keys = {.count = loaded->loops.count,
                       .of_frame = memory_new(loaded->frames.count, sizeof(uint32_t)),
                       .parent = memory_new(loaded->loops.count, sizeof(uint32_t)),
                       .unsampled = NO_INDEX,
                       .wants_totals = true};
    for (size_t i = 0; i < loaded->frames.count; i++) {
        keys.of_frame[i] = site_of_frame(loaded, i)->loop;
    }
    for (size_t i = 0; i < loaded->loops.count; i++) {
        keys.parent[i] = loaded->loops.items[i].parent;
    }
    return keys;
}
