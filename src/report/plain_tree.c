#include "report/plain_tree.h"

#include <string.h>

#include "base/memory.h"

uint32_t *plain_tree_classify(const view_inputs *inputs, const call_tree *tree)
{
    uint32_t *categories = memory_new(tree->nodes.count, sizeof *categories);
    for (size_t i = 0; i < inputs->loaded->frames.count; i++) {
        const profile_frame *frame = &inputs->loaded->frames.items[i];
        uint32_t end = frame->caller == NO_INDEX ? NO_INDEX : tree->node_of_frame[frame->caller];
        for (uint32_t node = tree->node_of_frame[i];
             node != end && node != NO_INDEX && !frame->is_in_kernel;
             node = tree->nodes.items[node].parent) {
            categories[node] = inputs->classes[i].category;
        }
    }
    return categories;
}

static bool is_start_up(const profile *loaded, const tree_entity *entity, bool is_root)
{
    const profile_module *module =
        &loaded->modules.items[loaded->functions.items[entity->function].module];
    return loaded->recorders.items[0].has_stacks && module->kind == MODULE_FILE &&
           (is_root || (category_is_system_library(module->name) && !strstr(entity->name, "exit")));
}

static const char *name_of_runtime(uint32_t category)
{
    return category == CATEGORY_MPI      ? "[MPI library]"
           : category == CATEGORY_OPENMP ? "[OpenMP runtime]"
                                         : "[thread library]";
}

call_tree plain_tree_make(const view_inputs *inputs, const call_tree *tree)
{
    const tree_node *nodes = tree->nodes.items;
    uint32_t *categories = plain_tree_classify(inputs, tree);
    bool *starts_up = memory_new(tree->nodes.count, sizeof *starts_up);
    bool *is_hidden = memory_new(tree->nodes.count, sizeof *is_hidden);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        bool is_root = nodes[i].parent == NO_INDEX;
        starts_up[i] = (is_root || starts_up[nodes[i].parent]) &&
                       is_start_up(inputs->loaded, &tree->entities.items[nodes[i].entity], is_root);
        is_hidden[i] = starts_up[i] || (!is_root && !starts_up[nodes[i].parent] &&
                                        category_is_runtime(categories[i]) &&
                                        category_is_runtime(categories[nodes[i].parent]));
    }
    call_tree plain = call_tree_fold(inputs->loaded, tree, is_hidden);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        tree_entity *entity = &plain.entities.items[nodes[i].entity];
        if (!is_hidden[i] && category_is_runtime(categories[i]) && strstr(entity->name, "+0x")) {
            entity->name = name_of_runtime(categories[i]);
        }
    }
    free(categories);
    free(starts_up);
    free(is_hidden);
    return plain;
}
