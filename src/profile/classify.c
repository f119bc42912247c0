#include "profile/classify.h"

#include "base/memory.h"

typedef struct {
    bool has_rule;
    category_rule rule;
    bool is_in_system_library;
} function_traits;

typedef struct {
    bool is_known;
    bool has_rule;
    category_rule rule;
} call_traits;

/* What a frame hands down to its callees. */
typedef struct {
    const category_rule *rule; /* NULL for the plain code of a program or library */
    uint32_t entry;
    const category_rule *users_cover; /* a `+callees` rule further up, or NULL */
} heritage;

typedef struct {
    const profile *loaded;
    function_traits *functions;
    heritage *frames;
    const category_table *categories;
    call_traits *calls; /* by the caller's site */
} classifier;

static const profile_site *site_of(const classifier *self, uint32_t frame)
{
    return &self->loaded->sites.items[self->loaded->frames.items[frame].site];
}

/* Whether a library has called back into the code that called it. */
static bool is_callback(const classifier *self, uint32_t frame, uint32_t entry)
{
    const profile_site *site = site_of(self, frame);
    const function_traits *traits = &self->functions[site->function];
    uint32_t caller = self->loaded->frames.items[frame].caller;
    if (site->module == site_of(self, entry)->module ||
        site->module == site_of(self, caller)->module || traits->is_in_system_library ||
        (traits->has_rule && !traits->rule.is_users)) {
        return false;
    }
    bool is_users = self->loaded->modules.items[site->module].is_program;
    for (uint32_t above = entry; !is_users && above != NO_INDEX;
         above = self->loaded->frames.items[above].caller) {
        is_users = site_of(self, above)->module == site->module;
    }
    return is_users;
}

static bool is_covered(const classifier *self, uint32_t frame, const heritage *above)
{
    const profile_site *site = site_of(self, frame);
    const function_traits *traits = &self->functions[site->function];
    const category_rule *own = traits->has_rule ? &traits->rule : NULL;
    if (above->rule->category == CATEGORY_MPI && above->rule->cover == COVERS_CALLEES) {
        return !is_callback(self, frame, above->entry);
    }
    if (own && (own->is_users || own->category == CATEGORY_MPI || own->cover == COVERS_WAITS)) {
        return false;
    }
    switch (above->rule->cover) {
    case COVERS_CALLEES:
        return above->rule->is_users || !is_callback(self, frame, above->entry);
    case COVERS_WAITS:
        /* A region's body may have left no frame, by a tail call to memset(). */
        return traits->is_in_system_library && (!own || own->category == CATEGORY_PTHREAD);
    default:
        return !own && !above->rule->is_users &&
               site->module == site_of(self, above->entry)->module &&
               !self->loaded->modules.items[site->module].is_program;
    }
}

/* A stripped library's entry point often hands over to a function with no name, by a tail call. */
static const category_rule *rule_of_import(const classifier *self, uint32_t frame)
{
    const profile *loaded = self->loaded;
    uint32_t caller = loaded->frames.items[frame].caller;
    const char *module = loaded->modules.items[site_of(self, frame)->module].name;
    if (caller == NO_INDEX || !module ||
        site_of(self, caller)->module == site_of(self, frame)->module) {
        return NULL;
    }
    call_traits *call = &self->calls[loaded->frames.items[caller].site];
    if (!call->is_known) {
        const char *import = profile_import_called_at(loaded, site_of(self, caller));
        call->has_rule =
            import && category_find_rule(self->categories, module, import, &call->rule);
        call->is_known = true;
    }
    return call->has_rule ? &call->rule : NULL;
}

static heritage inherit(const classifier *self, uint32_t frame)
{
    uint32_t caller = self->loaded->frames.items[frame].caller;
    heritage above = caller == NO_INDEX ? (heritage){0} : self->frames[caller];
    if (above.rule && is_covered(self, frame, &above)) {
        return above;
    }
    const function_traits *traits = &self->functions[site_of(self, frame)->function];
    const category_rule *rule = traits->has_rule ? &traits->rule : rule_of_import(self, frame);
    heritage own = {rule ? rule : above.users_cover, frame, above.users_cover};
    if (own.rule && own.rule->is_users && own.rule->cover == COVERS_CALLEES) {
        own.users_cover = own.rule;
    }
    return own;
}

/* The kernel's time stays with those whose job it is to call the kernel. */
static uint32_t category_of(const classifier *self, uint32_t frame)
{
    const category_rule *rule = self->frames[frame].rule;
    bool keeps_kernel =
        rule && (rule->is_users || category_is_runtime(rule->category) ||
                 rule->category == CATEGORY_IO || rule->category == CATEGORY_MEMORY);
    if (self->loaded->frames.items[frame].is_in_kernel && !keeps_kernel) {
        return CATEGORY_SYSTEM;
    }
    bool is_program = self->loaded->modules.items[site_of(self, frame)->module].is_program;
    return rule ? rule->category : is_program ? CATEGORY_APPLICATION : CATEGORY_LIBRARY;
}

frame_class *classify_frames(const profile *loaded, const category_table *categories)
{
    classifier self = {loaded, memory_new(loaded->functions.count, sizeof(function_traits)),
                       memory_new(loaded->frames.count, sizeof(heritage)), categories,
                       memory_new(loaded->sites.count, sizeof(call_traits))};
    for (size_t i = 0; i < loaded->functions.count; i++) {
        const profile_function *function = &loaded->functions.items[i];
        const char *module = loaded->modules.items[function->module].name;
        function_traits *traits = &self.functions[i];
        traits->has_rule =
            module && category_find_rule(categories, module, function->name, &traits->rule);
        traits->is_in_system_library = module && category_is_system_library(module);
    }
    frame_class *classes = memory_new(loaded->frames.count, sizeof *classes);
    for (uint32_t frame = 0; frame < loaded->frames.count; frame++) {
        self.frames[frame] = inherit(&self, frame);
        classes[frame] = (frame_class){category_of(&self, frame), self.frames[frame].entry};
    }
    free(self.functions);
    free(self.frames);
    free(self.calls);
    return classes;
}
