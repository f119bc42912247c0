#include "report/critical_path.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"

/* Starting and joining threads may take this part of a main thread's life. */
static const double COORDINATION_SHARE = 0.02;

typedef struct {
    const grouped_thread *member;
    double work_s;
    double runtime_s;
} worker;

typedef ARRAY(worker) workers;

double critical_path_work_s(const view_inputs *inputs, const profile_thread *thread)
{
    uint64_t working = 0;
    for (size_t i = 0; i < thread->samples.count; i++) {
        profile_samples samples = thread->samples.items[i];
        working += category_is_runtime(inputs->classes[samples.frame].category) ? 0 : samples.count;
    }
    double share = thread->sample_count ? (double)working / (double)thread->sample_count : 1;
    return share * clock_seconds(thread->cpu_ns);
}

/* Whether all of a main thread's CPU time fits into the times when it had no working sibling.
 * A process's threads follow its main thread, in the order of their starts. */
static bool only_coordinates(const grouped_thread *first, const grouped_thread *end)
{
    const profile_thread *main = first->thread;
    uint64_t shared_ns = 0;
    uint64_t covered_to_ns = 0;
    for (const grouped_thread *other = first + 1;
         main->ordinal == 0 && other < end && other->process == first->process; other++) {
        uint64_t from_ns =
            other->thread->start_ns > covered_to_ns ? other->thread->start_ns : covered_to_ns;
        if (other->is_working && other->thread->end_ns > from_ns) {
            covered_to_ns = other->thread->end_ns;
            shared_ns += covered_to_ns - from_ns;
        }
    }
    double life_s = clock_seconds(main->end_ns - main->start_ns);
    double alone_s = life_s - clock_seconds(shared_ns);
    /* Siblings that were there for a moment only prove nothing. */
    return clock_seconds(shared_ns) > 2 * COORDINATION_SHARE * life_s &&
           clock_seconds(main->cpu_ns) <= alone_s + COORDINATION_SHARE * life_s;
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const worker *)a)->member->thread->start_ns,
                   ((const worker *)b)->member->thread->start_ns);
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* `team` is in the order of its starts. */
static size_t count_most_alive(const worker *team, size_t count)
{
    uint64_t *ends = memory_new(count, sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        ends[i] = team[i].member->thread->end_ns;
    }
    array_sort(ends, count, sizeof *ends, compare_times);
    size_t most = 1;
    for (size_t started = 0, ended = 0; started < count; started++) {
        while (ended < started && ends[ended] <= team[started].member->thread->start_ns) {
            ended++;
        }
        most = started + 1 - ended > most ? started + 1 - ended : most;
    }
    free(ends);
    return most;
}

/* Returns the work of the team's busiest. */
static double add_team(critical_path *path, const worker *team, size_t count, size_t width,
                       double longest_s)
{
    const worker *busiest = team;
    double all_s = 0;
    for (size_t i = 0; i < count; i++) {
        all_s += team[i].work_s;
        busiest = team[i].work_s > busiest->work_s ? &team[i] : busiest;
    }
    ARRAY_PUSH(&path->threads, *busiest->member);
    path->work_s += fmax(busiest->work_s, all_s / (double)width);
    path->runtime_s += busiest->runtime_s;
    path->slowest = !path->slowest || busiest->work_s > longest_s ? busiest->member : path->slowest;
    return fmax(busiest->work_s, longest_s);
}

critical_path critical_path_find(const view_inputs *inputs, const group *whole)
{
    critical_path path = {.width = 1};
    workers teams = {0};
    workers coordinators = {0};
    const grouped_thread *end = whole->members + whole->member_count;
    for (const grouped_thread *member = whole->members; member < end; member++) {
        if (member->is_working) {
            double work_s = critical_path_work_s(inputs, member->thread);
            worker next = {member, work_s, fmax(clock_seconds(member->thread->cpu_ns) - work_s, 0)};
            workers *list = only_coordinates(member, end) ? &coordinators : &teams;
            ARRAY_PUSH(list, next);
            path.mean_work_s += next.work_s;
            path.mean_runtime_s += next.runtime_s;
        }
    }
    ARRAY_SORT(&teams, compare_starts);
    double longest_s = coordinators.count ? add_team(&path, coordinators.items, coordinators.count,
                                                     coordinators.count, 0)
                                          : 0;
    for (size_t first = 0, next = 0; first < teams.count; first = next) {
        for (uint64_t until_ns = 0;
             next < teams.count &&
             (next == first || teams.items[next].member->thread->start_ns < until_ns);
             next++) {
            uint64_t end_ns = teams.items[next].member->thread->end_ns;
            until_ns = end_ns > until_ns ? end_ns : until_ns;
        }
        size_t width = count_most_alive(teams.items + first, next - first);
        longest_s = add_team(&path, teams.items + first, next - first, width, longest_s);
        path.width = width > path.width ? width : path.width;
    }
    path.mean_work_s /= (double)path.width;
    path.mean_runtime_s /= (double)path.width;
    ARRAY_FREE(&teams);
    ARRAY_FREE(&coordinators);
    return path;
}

void critical_path_free(critical_path *path)
{
    ARRAY_FREE(&path->threads);
}
