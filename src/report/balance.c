#include "report/balance.h"

#include <math.h>

#include "analysis/sampling_error.h"
#include "base/clock.h"
#include "base/memory.h"
#include "report/critical_path.h"
#include "report/tally_view.h"

/* An excess is notable from this part of the mean work. */
static const double NOTABLE_EXCESS = 0.05;
/* Work is called even only if an excess of this part would have shown. */
static const double DETECTABLE_EXCESS = 0.25;
static const double SERIAL_SHARE = 0.98;
static const double NOTABLE_SLEEP = 0.2;

/* Each frame that is work goes to the source loop nearest above it. */
static tally_keys keys_of_working_loops(const view_inputs *inputs)
{
    const profile *loaded = inputs->loaded;
    tally_keys keys = tally_keys_new(loaded, loaded->loops.count);
    for (size_t i = 0; i < loaded->frames.count; i++) {
        const profile_frame *frame = &loaded->frames.items[i];
        uint32_t loop = loaded->sites.items[frame->site].loop;
        uint32_t above = frame->caller == NO_INDEX ? NO_INDEX : keys.of_frame[frame->caller];
        keys.of_frame[i] = category_is_runtime(inputs->classes[i].category) ? NO_INDEX
                           : loop == NO_INDEX                               ? above
                                              : loaded->loops.items[loop].first_version;
    }
    return keys;
}

static double chance_excess_s(const group *whole, double mean_s, size_t width)
{
    return sampling_error_of_maximum(mean_s * whole->rate_hz, (double)width) / whole->rate_hz;
}

static void add_cause(balance *found, uneven_loop cause)
{
    for (size_t i = 0; i < found->cause_count; i++) {
        if (cause.excess_s > found->causes[i].excess_s) {
            uneven_loop smaller = found->causes[i];
            found->causes[i] = cause;
            cause = smaller;
        }
    }
    if (found->cause_count < BALANCE_CAUSES) {
        found->causes[found->cause_count++] = cause;
    }
}

/* The time of each loop on the critical path, as the profile's loops are numbered. */
static double *sum_loops_on_path(const view_inputs *inputs, const group *whole,
                                 const critical_path *path)
{
    group on_path = *whole;
    on_path.members = path->threads.items;
    on_path.member_count = on_path.working_count = path->threads.count;
    tally_rows rows = tally_once(inputs->loaded, keys_of_working_loops(inputs), &on_path);
    double *seconds = memory_new(inputs->loaded->loops.count, sizeof *seconds);
    for (size_t i = 0; i < rows.count; i++) {
        seconds[rows.items[i].key] = rows.items[i].self_s;
    }
    ARRAY_FREE(&rows);
    return seconds;
}

static void find_causes(const view_inputs *inputs, const group *whole, const critical_path *path,
                        balance *found)
{
    bool follows_path = found->verdict == BALANCE_UNEVEN;
    double *on_path_s = sum_loops_on_path(inputs, whole, path);
    tally_rows rows = tally_once(inputs->loaded, keys_of_working_loops(inputs), whole);
    for (size_t i = 0; i < rows.count; i++) {
        const tally_row *row = &rows.items[i];
        double all_s = row->mean_s * (double)whole->working_count;
        double mean_s = all_s / (double)path->width;
        double excess_s = (follows_path ? on_path_s[row->key] : row->max_s) - mean_s;
        if (excess_s > NOTABLE_EXCESS * path->mean_work_s &&
            excess_s > chance_excess_s(whole, mean_s, path->width)) {
            const grouped_thread *slowest =
                follows_path && path->threads.count == 1 ? path->slowest : row->max_member;
            add_cause(found, (uneven_loop){row->key, slowest, excess_s,
                                           row->max_s >= SERIAL_SHARE * all_s});
        }
    }
    ARRAY_FREE(&rows);
    free(on_path_s);
}

static void find_sleeper(const view_inputs *inputs, const group *whole, const critical_path *path,
                         balance *found)
{
    found->asleep_s = NOTABLE_SLEEP * whole->wall_s;
    for (size_t i = 0;
         i < whole->member_count && path->mean_runtime_s > NOTABLE_SLEEP * whole->wall_s; i++) {
        const profile_thread *thread = whole->members[i].thread;
        double cpu_s = clock_seconds(thread->cpu_ns);
        double asleep_s = clock_seconds(thread->end_ns - thread->start_ns) - cpu_s -
                          clock_seconds(thread->preempted_ns);
        bool is_alone = i + 1 == whole->member_count ||
                        whole->members[i + 1].process != whole->members[i].process ||
                        !whole->members[i + 1].is_working;
        if (whole->members[i].process->rank != UNKNOWN && thread->ordinal == 0 && is_alone &&
            asleep_s > found->asleep_s &&
            cpu_s - critical_path_work_s(inputs, thread) < path->mean_runtime_s / 2) {
            found->sleeper = &whole->members[i];
            found->asleep_s = asleep_s;
        }
    }
}

/* CPU time is exact, so chance enters only through the split between work and waiting. */
static balance_verdict judge(const group *whole, const critical_path *path)
{
    if (path->width < 2) {
        return BALANCE_SINGLE;
    }
    double chance_s =
        chance_excess_s(whole, fmin(path->mean_work_s, path->mean_runtime_s), path->width);
    double excess_s = path->work_s - path->mean_work_s;
    if (excess_s > chance_s && excess_s > NOTABLE_EXCESS * path->mean_work_s) {
        return BALANCE_UNEVEN;
    }
    return chance_s < DETECTABLE_EXCESS * path->mean_work_s ? BALANCE_EVEN : BALANCE_UNCLEAR;
}

static double speedup_without(const group *whole, const critical_path *path, double saved_s)
{
    double least_s = fmin(path->mean_work_s, whole->wall_s);
    return whole->wall_s / fmax(whole->wall_s - fmax(saved_s, 0), least_s);
}

balance balance_measure(const view_inputs *inputs, const group *whole)
{
    critical_path path = critical_path_find(inputs, whole);
    balance found = {
        .verdict = judge(whole, &path),
        .slowest = path.slowest,
        .imbalance = fmax(path.work_s / path.mean_work_s - 1, 0),
        .speedup_balanced = speedup_without(whole, &path, path.work_s - path.mean_work_s),
        .speedup_no_runtime = speedup_without(whole, &path, path.runtime_s),
    };
    if (path.width > 1) {
        find_causes(inputs, whole, &path, &found);
        find_sleeper(inputs, whole, &path, &found);
    }
    critical_path_free(&path);
    return found;
}
