#include "count/plan.h"

#include "base/memory.h"
#include "count/detours.h"
#include "flow/function_flow.h"
#include "profile/classify.h"
#include "profile/tally.h"

typedef struct {
    const profile *loaded;
    count_plan *plan;
    index_map tried; /* by module and entry */
} planner;

static bool is_countable(const profile *loaded, const profile_site *site, uint32_t category)
{
    const profile_module *module = &loaded->modules.items[site->module];
    return (category <= CATEGORY_LIBRARY || category == CATEGORY_MATH) && module->code &&
           module->identity && !category_is_system_library(module->name);
}

/* Hottest first. The user's own categories play no part, since they may differ between nodes. */
static tally_rows tally_countable_loops(const profile *loaded)
{
    frame_class *classes = classify_frames(loaded, &(category_table){0});
    tally_keys keys = tally_keys_new(loaded, loaded->loops.count);
    for (size_t i = 0; i < loaded->frames.count; i++) {
        const profile_site *site = &loaded->sites.items[loaded->frames.items[i].site];
        bool is_kept = site->loop != NO_INDEX && is_countable(loaded, site, classes[i].category);
        keys.of_frame[i] = is_kept ? site->loop : NO_INDEX;
    }
    free(classes);
    grouping cluster = grouping_make(loaded, LEVEL_CLUSTER, NULL);
    tally_rows rows = {0};
    if (cluster.groups.count) {
        rows = tally_once(loaded, keys, &cluster.groups.items[0]);
    } else {
        free(keys.of_frame);
    }
    grouping_free(&cluster);
    return rows;
}

static const profile_site *find_site(const profile *loaded, uint32_t function)
{
    for (size_t i = 0; i < loaded->sites.count; i++) {
        if (loaded->sites.items[i].function == function) {
            return &loaded->sites.items[i];
        }
    }
    return NULL;
}

/* The index of the module's replica, which may be the next new one. */
static uint32_t find_replica(const planner *self, const profile_module *module)
{
    uint32_t number = 0;
    while (number < self->plan->replicas.count &&
           !text_equal(self->plan->replicas.items[number].identity, module->identity)) {
        number++;
    }
    return number;
}

/* Returns NULL, or the obstacle. */
static const char *add_graph(planner *self, const profile_site *site, const cfg *graph)
{
    const profile_module *module = &self->loaded->modules.items[site->module];
    count_plan *plan = self->plan;
    uint32_t number = find_replica(self, module);
    const char *obstacle = detours_find_obstacle(graph);
    if (obstacle) {
        return obstacle;
    }
    if (number == COUNTED_MODULE_LIMIT ||
        plan->points.count + 2 * graph->blocks.count > COUNT_POINT_LIMIT) {
        return "is beyond the number of blocks and modules that one run counts";
    }
    if (number == plan->replicas.count) {
        ARRAY_PUSH(&plan->replicas, (replica){.module = module->code,
                                              .name = module->name,
                                              .identity = module->identity,
                                              .profile_index = site->module,
                                              .offset_to_address = site->address - site->offset});
    }
    replica_add(&plan->replicas.items[number], graph, number, &plan->points);
    plan->function_count++;
    return NULL;
}

static void add_loop(planner *self, const profile_loop *loop)
{
    const profile_function *row = &self->loaded->functions.items[loop->function];
    const profile_site *site = find_site(self->loaded, loop->function);
    binary *code = self->loaded->modules.items[row->module].code;
    const binary_function *function = binary_function_at(code, loop->shape->header);
    uint32_t fresh = (uint32_t)self->tried.count;
    if (!site || !function ||
        index_map_intern(&self->tried, row->module, function->entry, fresh) != fresh) {
        return;
    }
    no_return_cache cache = {0};
    function_flow flow = function_flow_build(code, function, &cache);
    const char *obstacle =
        binary_isa(code) == ISA_X86_64 ? add_graph(self, site, &flow.graph) : "is not x86-64 code";
    if (obstacle) {
        text_list_take(&self->plan->omissions,
                       text_format("loop %s is not counted: %s %s", loop->id, row->name, obstacle));
    }
    function_flow_free(&flow);
    no_return_cache_free(&cache);
}

/* An outer loop may have no samples of its own, so its function decides. */
static bool add_named_loop(planner *self, const char *id, tally_rows countable, error *err)
{
    const profile *loaded = self->loaded;
    const profile_loop *loop = NULL;
    for (size_t i = 0; i < loaded->loops.count; i++) {
        loop = text_equal(loaded->loops.items[i].id, id) ? &loaded->loops.items[i] : loop;
    }
    if (!loop) {
        return error_set(err,
                         "--loop '%s': %s has no such loop. 'loopscope report --view loops' lists "
                         "those that it has",
                         id, loaded->directory);
    }
    for (size_t i = 0; i < countable.count; i++) {
        if (loaded->loops.items[countable.items[i].key].function == loop->function) {
            add_loop(self, loop);
            return true;
        }
    }
    return error_set(err,
                     "--loop '%s': only functions with samples in their loops are counted, and "
                     "none of the C library, MPI or OpenMP. Choose another loop",
                     id);
}

bool count_plan_make(const profile *loaded, const text_list *ids, size_t top, count_plan *plan,
                     error *err)
{
    planner self = {.loaded = loaded, .plan = plan};
    tally_rows rows = tally_countable_loops(loaded);
    bool is_made = true;
    for (size_t i = 0; is_made && i < ids->count; i++) {
        is_made = add_named_loop(&self, ids->items[i], rows, err);
    }
    for (size_t i = 0; !ids->count && i < rows.count && i < top; i++) {
        add_loop(&self, &loaded->loops.items[rows.items[i].key]);
    }
    ARRAY_FREE(&rows);
    index_map_free(&self.tried);
    if (is_made && plan->points.count == 0) {
        return error_set(err, "%s has nothing to count: %s", loaded->directory,
                         plan->omissions.count
                             ? plan->omissions.items[0]
                             : "no samples fell in loops of the program or its libraries. Record "
                               "a longer run");
    }
    return is_made;
}

void count_plan_free(count_plan *plan)
{
    for (size_t i = 0; i < plan->replicas.count; i++) {
        replica_free(&plan->replicas.items[i]);
    }
    ARRAY_FREE(&plan->replicas);
    ARRAY_FREE(&plan->points);
    text_list_free(&plan->omissions);
}

replica_set count_plan_sampled_by(const count_plan *plan, const profile *loaded, size_t recorder)
{
    bool *is_sampled = memory_new(loaded->modules.count, sizeof *is_sampled);
    for (size_t i = 0; i < loaded->threads.count; i++) {
        const profile_thread *thread = &loaded->threads.items[i];
        bool is_ours = profile_process_of(loaded, thread)->recorder == recorder;
        for (size_t k = 0; is_ours && k < thread->samples.count; k++) {
            uint32_t site = loaded->frames.items[thread->samples.items[k].frame].site;
            is_sampled[loaded->sites.items[site].module] = true;
        }
    }
    replica_set sampled = 0;
    for (size_t i = 0; i < plan->replicas.count; i++) {
        sampled |= (replica_set)is_sampled[plan->replicas.items[i].profile_index] << i;
    }
    free(is_sampled);
    return sampled;
}
