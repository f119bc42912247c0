#include "report/stack_list.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "report/columns.h"

static double lack_of(const grouped_thread *member)
{
    return fmax(clock_seconds(member->thread->cpu_ns) - grouped_thread_sampled_s(member), 0);
}

static const char *name_entity(stack_list *list, const profile *loaded, const tree_entity *entity)
{
    if (entity->kind != NODE_LOOP) {
        return entity->name;
    }
    char *name = text_format("loop %s", loaded->loops.items[entity->loop].id);
    if (entity->position.file) {
        text_append(&name, " at %s:%" PRIu32, text_base_name(entity->position.file),
                    entity->position.line);
    }
    text_append(&name, " in %s", entity->name);
    return text_pool_take(&list->texts, name);
}

stack_list stack_list_make(const report *made)
{
    const profile *loaded = made->loaded;
    stack_list list = {.tree = call_tree_build(loaded)};
    for (size_t i = 0; i < list.tree.entities.count; i++) {
        const tree_entity *entity = &list.tree.entities.items[i];
        listed_frame frame = {name_entity(&list, loaded, entity), entity->position,
                              loaded->functions.items[entity->function].module};
        ARRAY_PUSH(&list.frames, frame);
    }
    list.unsampled_node = (uint32_t)list.tree.nodes.count;
    ARRAY_PUSH(&list.tree.nodes, (tree_node){NO_INDEX, (uint32_t)list.frames.count});
    ARRAY_PUSH(&list.frames, (listed_frame){UNSAMPLED_LABEL, .module = NO_INDEX});

    /* As in the tables, one thread's excess of samples offsets the others' lack. */
    double lack_s = 0;
    for (size_t i = 0; i < made->whole->member_count; i++) {
        lack_s += lack_of(&made->whole->members[i]);
    }
    list.unsampled_scale = lack_s > 0 ? (made->whole->base_s - made->whole->sampled_s) / lack_s : 0;
    return list;
}

void stack_list_free(stack_list *list)
{
    call_tree_free(&list->tree);
    ARRAY_FREE(&list->frames);
    text_pool_free(&list->texts);
}

static void add(listed_stacks *stacks, index_map *known, listed_stack added)
{
    uint32_t index = index_map_intern(known, added.node, 0, (uint32_t)stacks->count);
    if (index >= stacks->count) {
        ARRAY_PUSH(stacks, (listed_stack){.node = added.node});
    }
    stacks->items[index].samples += added.samples;
    stacks->items[index].seconds += added.seconds;
    stacks->items[index].periods += added.periods;
}

listed_stacks stack_list_sum(const stack_list *list, const grouped_thread *members, size_t count)
{
    listed_stacks stacks = {0};
    index_map known = {0};
    for (const grouped_thread *member = members; member < members + count; member++) {
        double period_s = member->recorder->period_s;
        for (size_t i = 0; i < member->thread->samples.count; i++) {
            profile_samples samples = member->thread->samples.items[i];
            add(&stacks, &known,
                (listed_stack){list->tree.node_of_frame[samples.frame], samples.count,
                               samples.count * period_s, samples.count});
        }
        double unsampled_s = list->unsampled_scale * lack_of(member);
        if (unsampled_s > 0) {
            add(&stacks, &known,
                (listed_stack){list->unsampled_node, 0, unsampled_s, unsampled_s / period_s});
        }
    }
    index_map_free(&known);
    return stacks;
}
