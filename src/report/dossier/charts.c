#include "report/dossier/charts.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/sampling_error.h"
#include "base/memory.h"
#include "report/tally_view.h"

static lane_list add_lanes(page *sheet, const group *whole)
{
    datum *processes = datum_add_list(&sheet->data, "processes");
    datum *object = datum_add_object(&sheet->data, "lanes");
    datum *owners = datum_add_list(object, "process");
    datum *ordinals = datum_add_list(object, "thread");
    lane_list lanes = {0};
    for (size_t i = 0; i < whole->member_count; i++) {
        const grouped_thread *member = &whole->members[i];
        const profile_process *process = member->process;
        if (!member->is_working) {
            continue;
        }
        if (!lanes.count || (*ARRAY_LAST(&lanes))->process != process) {
            datum *added = datum_add_object(processes, NULL);
            bool is_rank = process->rank != UNKNOWN;
            datum_add(added, "name",
                      cell_text(page_text(sheet, "%s %" PRId64, is_rank ? "rank" : "pid",
                                          is_rank ? process->rank : process->pid)));
            datum_add(added, "node", cell_text(member->recorder->node));
        }
        datum_add(owners, NULL, cell_integer((int64_t)processes->members.count - 1));
        datum_add(ordinals, NULL, cell_integer(member->thread->ordinal));
        ARRAY_PUSH(&lanes, member);
    }
    return lanes;
}

typedef struct {
    page *sheet;
    const group *whole;
    const lane_list *lanes;
    datum *list;
} load_writer;

/* A new array of self times, by key and then by lane. Takes over the keys. */
static double *tally_lanes(const profile *loaded, tally_keys keys, const lane_list *lanes)
{
    double *seconds = memory_new(keys.count * lanes->count, sizeof *seconds);
    tally *sums = tally_new(loaded, keys);
    for (size_t lane = 0; lane < lanes->count; lane++) {
        group alone = {LEVEL_THREAD, lanes->items[lane], 1, .working_count = 1};
        tally_rows rows = tally_group(sums, &alone);
        for (size_t i = 0; i < rows.count; i++) {
            seconds[rows.items[i].key * lanes->count + lane] = rows.items[i].self_s;
        }
        ARRAY_FREE(&rows);
    }
    tally_free(sums);
    return seconds;
}

static void add_load(const load_writer *self, const char *kind, const char *name,
                     const double *seconds)
{
    size_t count = self->lanes->count;
    double mean_s = 0;
    double max_s = 0;
    for (size_t i = 0; i < count; i++) {
        mean_s += seconds[i] / (double)count;
        max_s = fmax(max_s, seconds[i]);
    }
    if (max_s == 0) {
        return;
    }
    double rate_hz = self->whole->rate_hz;
    datum *object = datum_add_object(self->list, NULL);
    datum_add(object, "kind", cell_text(kind));
    datum_add(object, "name", cell_text(name));
    datum_add(object, "mean_s", cell_real(mean_s));
    datum_add(object, "max_s", cell_real(max_s));
    datum_add(object, "noise_s",
              cell_real(sampling_error_of_maximum(mean_s * rate_hz, (double)count) / rate_hz));
    datum *list = datum_add_list(object, "seconds");
    for (size_t i = 0; i < count; i++) {
        datum_add(list, NULL, cell_real(seconds[i]));
    }
}

/* Each waiting category keeps its number, and all the rest is the application's. */
static void add_category_loads(const load_writer *self, const view_inputs *inputs)
{
    tally_keys keys = tally_keys_new(inputs->loaded, BUILT_IN_CATEGORIES);
    for (size_t i = 0; i < inputs->loaded->frames.count; i++) {
        uint32_t category = inputs->classes[i].category;
        keys.of_frame[i] = category_is_runtime(category) ? category : CATEGORY_APPLICATION;
    }
    double *seconds = tally_lanes(inputs->loaded, keys, self->lanes);
    for (uint32_t key = 0; key < BUILT_IN_CATEGORIES; key++) {
        bool is_work = key == CATEGORY_APPLICATION;
        add_load(self, is_work ? "work" : "category",
                 is_work ? "all work" : category_name(inputs->categories, key),
                 seconds + key * self->lanes->count);
    }
    free(seconds);
}

static void add_loop_loads(const load_writer *self, const profile *loaded, const loop_keys *loops)
{
    index_map wanted = {0};
    for (uint32_t i = 0; i < loops->count; i++) {
        index_map_put(&wanted, loops->items[i], 0, i);
    }
    tally_keys keys = tally_keys_new(loaded, loops->count);
    for (size_t i = 0; i < loaded->frames.count; i++) {
        keys.of_frame[i] =
            index_map_get(&wanted, loaded->sites.items[loaded->frames.items[i].site].loop, 0);
    }
    index_map_free(&wanted);
    double *seconds = tally_lanes(loaded, keys, self->lanes);
    for (size_t i = 0; i < loops->count; i++) {
        add_load(self, "loop", loaded->loops.items[loops->items[i]].id,
                 seconds + i * self->lanes->count);
    }
    free(seconds);
}

page *charts_make(const report *made, const loop_keys *loops)
{
    page *sheet = page_new("charts");
    lane_list lanes = add_lanes(sheet, made->whole);
    charts_add_timeline(sheet, made, &lanes);
    load_writer loads = {sheet, made->whole, &lanes, datum_add_list(&sheet->data, "loads")};
    add_category_loads(&loads, &made->inputs);
    add_loop_loads(&loads, made->loaded, loops);
    ARRAY_FREE(&lanes);
    return sheet;
}
