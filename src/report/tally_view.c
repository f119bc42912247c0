#include "report/tally_view.h"

#include "base/memory.h"

typedef struct {
    const view_inputs *inputs;
    tally *sums;
    tally_hooks hooks;
} tally_view;

void *tally_view_open(const view_inputs *inputs, tally_keys keys, const tally_hooks *hooks)
{
    return memory_copy(&(tally_view){inputs, tally_new(inputs->loaded, keys), *hooks}, 1,
                       sizeof(tally_view));
}

static int compare_by_choice(const void *left, const void *right, void *choice)
{
    const tally_row *a = left;
    const tally_row *b = right;
    int sort_by = *(int *)choice;
    int order = sort_by == SORT_BY_TOTAL ? COMPARE(b->total_s, a->total_s)
                                         : COMPARE(b->counts[sort_by], a->counts[sort_by]);
    return order ? order : tally_compare_rows(a, b);
}

void tally_view_fill(void *shared, const group *threads, size_t limit, table *rows)
{
    tally_view *self = shared;
    const profile *loaded = self->inputs->loaded;
    int sort_by = self->inputs->sort_by;
    tally_rows all = tally_group(self->sums, threads);
    if (self->hooks.arrange) {
        bool may_move = rows->is_for_people && sort_by == SORT_BY_SELF;
        self->hooks.arrange(loaded, self->hooks.detail, &all, may_move ? limit : 0);
    }
    if (sort_by != SORT_BY_SELF && all.count) {
        qsort_r(all.items, all.count, sizeof *all.items, compare_by_choice, &sort_by);
    }
    const row_source blank = {.loaded = loaded, .inputs = self->inputs, .threads = threads};
    double omitted_s = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (i < limit) {
            row_source row = blank;
            row.sums = &all.items[i];
            self->hooks.describe(self->hooks.detail, all.items[i].key, &row);
            columns_add_row(rows, row);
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
    if (self->hooks.release) {
        self->hooks.release(self->hooks.detail);
    }
    free(self);
}

static const profile_site *site_of_frame(const profile *loaded, size_t frame)
{
    return &loaded->sites.items[loaded->frames.items[frame].site];
}

tally_keys tally_keys_of_functions(const profile *loaded)
{
    tally_keys keys = tally_keys_new(loaded, loaded->functions.count + 1);
    keys.unsampled = (uint32_t)loaded->functions.count;
    keys.wants_totals = keys.wants_counts = true;
    for (size_t i = 0; i < loaded->frames.count; i++) {
        keys.of_frame[i] = site_of_frame(loaded, i)->function;
    }
    return keys;
}

tally_keys tally_keys_of_loops(const profile *loaded)
{
    tally_keys keys = tally_keys_new(loaded, loaded->loops.count);
    keys.parent = memory_new(loaded->loops.count, sizeof *keys.parent);
    keys.wants_totals = keys.wants_counts = true;
    for (size_t i = 0; i < loaded->frames.count; i++) {
        keys.of_frame[i] = site_of_frame(loaded, i)->loop;
    }
    for (size_t i = 0; i < loaded->loops.count; i++) {
        keys.parent[i] = loaded->loops.items[i].parent;
    }
    return keys;
}

tally_keys tally_keys_of_categories(const view_inputs *inputs)
{
    tally_keys keys = tally_keys_new(inputs->loaded, category_count(inputs->categories));
    keys.unsampled = CATEGORY_SYSTEM;
    for (size_t i = 0; i < inputs->loaded->frames.count; i++) {
        keys.of_frame[i] = inputs->classes[i].category;
    }
    return keys;
}

void tally_keys_drop_runtime(const view_inputs *inputs, tally_keys *keys)
{
    for (size_t i = 0; i < inputs->loaded->frames.count; i++) {
        if (category_is_runtime(inputs->classes[i].category)) {
            keys->of_frame[i] = NO_INDEX;
        }
    }
}
