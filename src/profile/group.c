#include "profile/group.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"

enum { WORKING_DIVISOR = 100 };

const char *const GROUP_LEVEL_NAMES[LEVEL_COUNT] = {"cluster", "node", "process", "thread"};

static int compare_by_rank(const void *left, const void *right)
{
    const grouped_thread *a = left;
    const grouped_thread *b = right;
    /* As unsigned numbers, unknown ranks come last. */
    if (a->process->rank != b->process->rank) {
        return COMPARE((uint64_t)a->process->rank, (uint64_t)b->process->rank);
    }
    return a->process != b->process ? COMPARE(a->process, b->process)
                                    : COMPARE(a->thread, b->thread);
}

static int compare_by_node(const void *left, const void *right)
{
    const grouped_thread *a = left;
    const grouped_thread *b = right;
    return a->recorder->node != b->recorder->node ? strverscmp(a->recorder->node, b->recorder->node)
                                                  : compare_by_rank(a, b);
}

static bool belong_together(group_level level, const grouped_thread *a, const grouped_thread *b)
{
    return level == LEVEL_CLUSTER ||
           (level == LEVEL_NODE && a->recorder->node == b->recorder->node) ||
           (level == LEVEL_PROCESS && a->process == b->process);
}

/* Helpers count only where there is nobody else. */
static size_t mark_working(grouped_thread *members, size_t count)
{
    bool only_helpers = true;
    for (size_t i = 0; i < count; i++) {
        only_helpers &= members[i].process->is_helper;
    }
    uint64_t busiest_ns = 0;
    for (size_t i = 0; i < count; i++) {
        members[i].is_working = only_helpers || !members[i].process->is_helper;
        if (members[i].is_working && members[i].thread->cpu_ns > busiest_ns) {
            busiest_ns = members[i].thread->cpu_ns;
        }
    }
    size_t working = 0;
    for (size_t i = 0; i < count; i++) {
        members[i].is_working &= members[i].thread->cpu_ns >= busiest_ns / WORKING_DIVISOR;
        working += members[i].is_working;
    }
    return working;
}

double grouped_thread_sampled_s(const grouped_thread *member)
{
    return (double)member->thread->sample_count * member->recorder->period_s;
}

static group make_group(group_level level, grouped_thread *members, size_t count)
{
    group made = {.level = level,
                  .members = members,
                  .member_count = count,
                  .working_count = mark_working(members, count),
                  .engine = members[0].recorder->engine,
                  .has_stacks = true,
                  .samples_kernel = true,
                  .events = UINT32_MAX,
                  .from_s = INFINITY};
    index_map recorders = {0};
    for (size_t i = 0; i < count; i++) {
        const profile_recorder *recorder = members[i].recorder;
        made.samples += members[i].thread->sample_count;
        made.cpu_s += clock_seconds(members[i].thread->cpu_ns);
        made.sampled_s += grouped_thread_sampled_s(&members[i]);
        if (index_map_intern(&recorders, (uintptr_t)recorder, 0, (uint32_t)i) == i) {
            made.wall_s = fmax(made.wall_s, clock_seconds(recorder->wall_ns));
            made.rate_hz += 1 / recorder->period_s;
            made.engine = recorder->engine == made.engine ? made.engine : "mixed";
            made.has_stacks &= recorder->has_stacks;
            made.samples_kernel &= recorder->samples_kernel;
            made.events &= recorder->events;
            made.from_s = recorder->wall_ns ? fmin(made.from_s, clock_seconds(recorder->from_ns))
                                            : made.from_s;
        }
    }
    made.rate_hz /= (double)recorders.count;
    made.base_s = fmax(made.cpu_s, made.sampled_s);
    index_map_free(&recorders);
    return made;
}

grouping grouping_make(const profile *loaded, group_level level, const number_set *ranks)
{
    grouping made = {0};
    for (size_t i = 0; i < loaded->threads.count; i++) {
        const profile_thread *thread = &loaded->threads.items[i];
        const profile_process *process = profile_process_of(loaded, thread);
        bool has_lived =
            thread->end_ns > thread->start_ns || thread->cpu_ns || thread->sample_count;
        if (has_lived && (!ranks || number_set_contains(ranks, (uint64_t)process->rank))) {
            ARRAY_PUSH(&made.members, (grouped_thread){thread, process,
                                                       profile_recorder_of(loaded, thread), false});
        }
    }
    ARRAY_SORT(&made.members, level == LEVEL_NODE ? compare_by_node : compare_by_rank);
    grouped_thread *members = made.members.items;
    for (size_t first = 0, end = 0; first < made.members.count; first = end) {
        do {
            end++;
        } while (end < made.members.count &&
                 belong_together(level, &members[first], &members[end]));
        ARRAY_PUSH(&made.groups, make_group(level, members + first, end - first));
    }
    return made;
}

void grouping_free(grouping *made)
{
    ARRAY_FREE(&made->groups);
    ARRAY_FREE(&made->members);
}

stack_census group_count_stacks(const profile *loaded, const group *threads)
{
    stack_census census = {0};
    for (size_t i = 0; i < threads->member_count; i++) {
        const profile_thread *thread = threads->members[i].thread;
        for (size_t j = 0; j < thread->samples.count; j++) {
            const profile_frame *frame = &loaded->frames.items[thread->samples.items[j].frame];
            census.by_truncation[frame->cut] += thread->samples.items[j].count;
            census.inferred +=
                frame->is_inferred && !frame->cut ? thread->samples.items[j].count : 0;
        }
    }
    return census;
}
