#include "profile/call_tree.h"

#include <string.h>

#include "base/memory.h"

typedef ARRAY(uint32_t) index_list;

typedef struct {
    size_t first; /* in the builder's `steps` */
    size_t count;
} path;

typedef struct {
    const profile *loaded;
    call_tree tree;
    index_map entity_by_key;
    index_list steps;
    path *inlining_of_site; /* the function and the calls inlined into it, outermost first */
    path *inlining_of_loop; /* likewise, down to the one that has the loop's statement */
    path *path_of_site;     /* with the loops in their places */
} builder;

static uint32_t intern_node(call_tree *tree, uint32_t parent, uint32_t entity)
{
    uint32_t fresh = (uint32_t)tree->nodes.count;
    uint32_t node = index_map_intern(&tree->node_by_place, parent, entity, fresh);
    if (node == fresh) {
        ARRAY_PUSH(&tree->nodes, (tree_node){parent, entity});
    }
    return node;
}

/* `key` tells it from the others of its kind in its function. */
static uint32_t intern_entity(builder *self, tree_entity entity, uint64_t key)
{
    uint32_t fresh = (uint32_t)self->tree.entities.count;
    uint32_t index = index_map_intern(&self->entity_by_key,
                                      (uint64_t)entity.function << 2 | entity.kind, key, fresh);
    if (index == fresh) {
        ARRAY_PUSH(&self->tree.entities, entity);
    }
    return index;
}

static void add_step(builder *self, uint32_t entity)
{
    ARRAY_PUSH(&self->steps, entity);
}

/* An instruction that the compiler moved into a loop need not lie in the inlined call that has the
 * loop, so a loop takes its place from the first site that does. */
static void place_loops(builder *self, const profile_site *site, uint64_t instance, path so_far)
{
    for (uint32_t loop = site->loop; loop != NO_INDEX;
         loop = self->loaded->loops.items[loop].parent) {
        if (!self->inlining_of_loop[loop].count &&
            self->loaded->loops.items[loop].shape->instance == instance) {
            self->inlining_of_loop[loop] = so_far;
        }
    }
}

static path find_inlining(builder *self, const profile_site *site, source_frames *frames)
{
    const profile_function *function = &self->loaded->functions.items[site->function];
    path found = {self->steps.count, 1};
    add_step(self, intern_entity(self,
                                 (tree_entity){NODE_FUNCTION, function->name, function->position,
                                               site->function, NO_INDEX},
                                 0));
    profile_frames_at(self->loaded, site, frames);
    for (size_t outer = frames->count; outer > 1; outer--) {
        const source_frame *inner = &frames->items[outer - 2];
        tree_entity inlined = {NODE_INLINED, inner->function ? inner->function : "[unknown]",
                               frames->items[outer - 1].position, site->function, NO_INDEX};
        /* clang inlines an OpenMP region's body into a wrapper of the same name. */
        if (!text_equal(inlined.name, function->name) || !strstr(inlined.name, " [OpenMP")) {
            add_step(self, intern_entity(self, inlined, inner->instance));
            found.count++;
        }
        place_loops(self, site, inner->instance, found);
    }
    return found;
}

/* Adds the steps of `next` that go beyond what it has in common with `before`. */
static void add_beyond(builder *self, path before, path next)
{
    size_t common = 0;
    while (common < before.count && common < next.count &&
           self->steps.items[before.first + common] == self->steps.items[next.first + common]) {
        common++;
    }
    for (size_t i = common; i < next.count; i++) {
        add_step(self, self->steps.items[next.first + i]);
    }
}

static path weave_loops(builder *self, const profile_site *site, path inlining, index_list *nest)
{
    nest->count = 0;
    for (uint32_t loop = site->loop; loop != NO_INDEX;
         loop = self->loaded->loops.items[loop].parent) {
        ARRAY_PUSH(nest, loop);
    }
    size_t first = self->steps.count;
    path before = {inlining.first, 1};
    add_step(self, self->steps.items[inlining.first]);
    while (nest->count) {
        uint32_t loop = nest->items[--nest->count];
        if (self->inlining_of_loop[loop].count) {
            add_beyond(self, before, self->inlining_of_loop[loop]);
            before = self->inlining_of_loop[loop];
        }
        const function_loop *shape = self->loaded->loops.items[loop].shape;
        const char *owner =
            self->tree.entities.items[self->steps.items[before.first + before.count - 1]].name;
        add_step(self,
                 intern_entity(
                     self,
                     (tree_entity){
                         NODE_LOOP, owner, {shape->file, shape->line_first}, site->function, loop},
                     loop));
    }
    add_beyond(self, before, inlining);
    return (path){first, self->steps.count - first};
}

static void find_paths(builder *self)
{
    const profile *loaded = self->loaded;
    source_frames frames = {0};
    index_list nest = {0};
    for (size_t i = 0; i < loaded->sites.count; i++) {
        self->inlining_of_site[i] = find_inlining(self, &loaded->sites.items[i], &frames);
    }
    for (size_t i = 0; i < loaded->sites.count; i++) {
        self->path_of_site[i] =
            weave_loops(self, &loaded->sites.items[i], self->inlining_of_site[i], &nest);
    }
    ARRAY_FREE(&frames);
    ARRAY_FREE(&nest);
}

call_tree call_tree_build(const profile *loaded)
{
    builder self = {.loaded = loaded,
                    .tree.node_of_frame = memory_new(loaded->frames.count, sizeof(uint32_t)),
                    .inlining_of_site = memory_new(loaded->sites.count, sizeof(path)),
                    .inlining_of_loop = memory_new(loaded->loops.count, sizeof(path)),
                    .path_of_site = memory_new(loaded->sites.count, sizeof(path))};
    ARRAY_RESERVE(&self.steps, loaded->sites.count);
    find_paths(&self);
    for (size_t i = 0; i < loaded->frames.count; i++) {
        const profile_frame *frame = &loaded->frames.items[i];
        uint32_t node =
            frame->caller == NO_INDEX ? NO_INDEX : self.tree.node_of_frame[frame->caller];
        path steps = self.path_of_site[frame->site];
        for (size_t step = 0; step < steps.count; step++) {
            node = intern_node(&self.tree, node, self.steps.items[steps.first + step]);
        }
        self.tree.node_of_frame[i] = node;
    }
    index_map_free(&self.entity_by_key);
    ARRAY_FREE(&self.steps);
    free(self.inlining_of_site);
    free(self.inlining_of_loop);
    free(self.path_of_site);
    return self.tree;
}

static bool is_called(const char *function, const char *name)
{
    for (const char *at = function; (at = strstr(at, name)); at++) {
        const char *rest = at + strlen(name);
        bool ends = !*rest || ((*rest == '(' || *rest == '<') && !strstr(rest, " [OpenMP"));
        if (ends &&
            (at == function || (at[-1] == ':' && at <= function + strcspn(function, "(<")))) {
            return true;
        }
    }
    return false;
}

bool *call_tree_select(const profile *loaded, const call_tree *tree, const char *name, error *err)
{
    bool *is_wanted = memory_new(tree->entities.count, sizeof *is_wanted);
    const char *similar = NULL;
    bool found = false;
    for (size_t i = 0; i < tree->entities.count; i++) {
        const tree_entity *entity = &tree->entities.items[i];
        is_wanted[i] = entity->kind == NODE_LOOP
                           ? text_equal(loaded->loops.items[entity->loop].id, name)
                           : is_called(entity->name, name);
        found |= is_wanted[i];
        similar = !similar && strcasestr(entity->name, name) ? entity->name : similar;
    }
    if (found) {
        return is_wanted;
    }
    free(is_wanted);
    error_set(err, "--callers '%s': no sampled stack has such a function or loop. %s%s%s", name,
              similar ? "Did you mean '" : "--view functions and --view loops list them",
              similar ? similar : "", similar ? "'?" : "");
    return NULL;
}

/* With the same entities, and no nodes yet. */
static call_tree new_tree_like(const profile *loaded, const call_tree *tree)
{
    size_t count = tree->entities.count;
    return (call_tree){
        .entities = {memory_copy(tree->entities.items, count, sizeof(tree_entity)), count, count},
        .node_of_frame = memory_new(loaded->frames.count, sizeof(uint32_t))};
}

call_tree call_tree_fold(const profile *loaded, const call_tree *tree, const bool *is_hidden)
{
    call_tree folded = new_tree_like(loaded, tree);
    const tree_node *nodes = tree->nodes.items;
    uint32_t *shown_as = memory_new(tree->nodes.count, sizeof *shown_as);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        uint32_t above = nodes[i].parent == NO_INDEX ? NO_INDEX : shown_as[nodes[i].parent];
        shown_as[i] = is_hidden[i] ? above : intern_node(&folded, above, nodes[i].entity);
    }
    for (size_t i = 0; i < loaded->frames.count; i++) {
        uint32_t node = tree->node_of_frame[i];
        folded.node_of_frame[i] = shown_as[node] != NO_INDEX
                                      ? shown_as[node]
                                      : intern_node(&folded, NO_INDEX, nodes[node].entity);
    }
    free(shown_as);
    return folded;
}

call_tree call_tree_invert(const profile *loaded, const call_tree *tree, const bool *is_wanted)
{
    call_tree callers = new_tree_like(loaded, tree);
    const tree_node *nodes = tree->nodes.items;
    uint32_t *end_of = memory_new(tree->nodes.count, sizeof *end_of);
    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        end_of[i] = nodes[i].parent == NO_INDEX ? NO_INDEX : end_of[nodes[i].parent];
        bool starts_path = end_of[i] == NO_INDEX && is_wanted[nodes[i].entity];
        for (uint32_t above = i; starts_path && above != NO_INDEX; above = nodes[above].parent) {
            end_of[i] = intern_node(&callers, end_of[i], nodes[above].entity);
        }
    }
    for (size_t i = 0; i < loaded->frames.count; i++) {
        callers.node_of_frame[i] = end_of[tree->node_of_frame[i]];
    }
    free(end_of);
    return callers;
}

void call_tree_free(call_tree *tree)
{
    ARRAY_FREE(&tree->entities);
    ARRAY_FREE(&tree->nodes);
    free(tree->node_of_frame);
    index_map_free(&tree->node_by_place);
}
