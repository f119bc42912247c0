/* Folded stacks, for flame-graph tools: frames between semicolons, a space, and a count. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"
#include "render/render.h"
#include "report/stack_list.h"

/* The format has no escapes, and a semicolon would start another frame. */
static char *clean(const char *name)
{
    char *text = unicode_printable(name);
    for (char *at = text; (at = strchr(at, ';'));) {
        *at = ':';
    }
    return text;
}

/* The frames that tell the group from the others, each with its semicolon. */
static char *name_group(const group *threads)
{
    const grouped_thread *first = &threads->members[0];
    char *prefix = text_copy("");
    if (threads->level == LEVEL_NODE) {
        char *node = clean(first->recorder->node);
        text_append(&prefix, "node %s;", node);
        free(node);
    } else if (threads->level >= LEVEL_PROCESS && first->process->rank != UNKNOWN) {
        text_append(&prefix, "rank %" PRId64 ";", first->process->rank);
    } else if (threads->level >= LEVEL_PROCESS) {
        text_append(&prefix, "pid %" PRId64 ";", first->process->pid);
    }
    if (threads->level == LEVEL_THREAD) {
        text_append(&prefix, "thread %" PRIu32 ";", first->thread->ordinal);
    }
    return prefix;
}

static void write_group(FILE *file, const stack_list *list, char *const *names,
                        const group *threads)
{
    const tree_node *nodes = list->tree.nodes.items;
    char *prefix = name_group(threads);
    listed_stacks stacks = stack_list_sum(list, threads->members, threads->member_count);
    ARRAY(uint32_t) path = {0};
    for (size_t i = 0; i < stacks.count; i++) {
        double count = round(stacks.items[i].periods);
        if (count < 1) {
            continue;
        }
        for (uint32_t node = stacks.items[i].node; node != NO_INDEX; node = nodes[node].parent) {
            ARRAY_PUSH(&path, nodes[node].entity);
        }
        fputs(prefix, file);
        while (path.count) {
            fputs(names[path.items[--path.count]], file);
            fputc(path.count ? ';' : ' ', file);
        }
        fprintf(file, "%.0f\n", count);
    }
    ARRAY_FREE(&path);
    ARRAY_FREE(&stacks);
    free(prefix);
}

static void write_experiment(const whole_result *result, const render_target *target)
{
    const report *made = result->run;
    stack_list list = stack_list_make(made);
    char **names = memory_new(list.frames.count, sizeof *names);
    for (size_t i = 0; i < list.frames.count; i++) {
        names[i] = clean(list.frames.items[i].name);
    }
    for (size_t i = 0; i < made->group_count; i++) {
        write_group(target->file, &list, names, &made->groups[i]);
    }
    for (size_t i = 0; i < list.frames.count; i++) {
        free(names[i]);
    }
    free((void *)names);
    stack_list_free(&list);
}

const format FOLDED_FORMAT = {"folded", .experiment = write_experiment};
