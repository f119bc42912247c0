#include "report/balance.h"

#include <math.h>

#include "analysis/sampling_error.h"
#include "base/clock.h"
#include "report/tally_view.h"

/* An excess is notable from this part of the mean work. */
static const double NOTABLE_EXCESS = 0.05;
/* Work is called even only if an excess of this part would have shown. */
static const double DETECTABLE_EXCESS = 0.25;
static const double SERIAL_SHARE = 0.98;

typedef struct {
    uint64_t time_ns;
    int change;
} life_edge;

static int compare_edges(const void *left, const void *right)
{
    const life_edge *a = left;
    const life_edge *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(a->change, b->change);
}

/* Threads that follow one another cannot wait for each other. */
static size_t count_most_alive(const group *whole)
{
    ARRAY(life_edge) edges = {0};
    for (size_t i = 0; i < whole->member_count; i++) {
        if (whole->members[i].is_working) {
            ARRAY_PUSH(&edges, (life_edge){whole->members[i].thread->start_ns, 1});
            ARRAY_PUSH(&edges, (life_edge){whole->members[i].thread->end_ns, -1});
        }
    }
    ARRAY_SORT(&edges, compare_edges);
    int64_t most = 1;
    for (int64_t i = 0, alive = 0; i < (int64_t)edges.count; i++) {
        alive += edges.items[i].change;
        most = alive > most ? alive : most;
    }
    ARRAY_FREE(&edges);
    return (size_t)most;
}

/* Time with no samples is taken to divide as the sampled time does. */
static double work_of(const view_inputs *inputs, const profile_thread *thread)
{
    uint64_t working = 0;
    for (size_t i = 0; i < thread->samples.count; i++) {
        profile_samples samples = thread->samples.items[i];
        working += category_is_runtime(inputs->classes[samples.frame].category) ? 0 : samples.count;
    }
    double share = thread->sample_count ? (double)working / (double)thread->sample_count : 1;
    return share * clock_seconds(thread->cpu_ns);
}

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

static void find_causes(const view_inputs *inputs, const group *whole, balance *found)
{
    tally_rows rows = tally_once(inputs->loaded, keys_of_working_loops(inputs), whole);
    for (size_t i = 0; i < rows.count; i++) {
        const tally_row *row = &rows.items[i];
        double all_s = row->mean_s * (double)whole->working_count;
        double mean_s = all_s / (double)found->width;
        double excess_s = row->max_s - mean_s;
        if (excess_s > NOTABLE_EXCESS * found->mean_work_s &&
            excess_s > chance_excess_s(whole, mean_s, found->width) &&
            (found->verdict != BALANCE_UNEVEN || row->max_member == found->busiest)) {
            add_cause(found, (uneven_loop){row->key, row->max_member, excess_s,
                                           row->max_s >= SERIAL_SHARE * all_s});
        }
    }
    ARRAY_FREE(&rows);
}

/* CPU time is exact, so chance enters only through the split between work and waiting. */
static balance_verdict judge(const group *whole, const balance *found, double mean_runtime_s)
{
    if (found->width < 2) {
        return BALANCE_SINGLE;
    }
    double chance_s =
        chance_excess_s(whole, fmin(found->mean_work_s, mean_runtime_s), found->width);
    double excess_s = found->busiest_work_s - found->mean_work_s;
    if (excess_s > chance_s && excess_s > NOTABLE_EXCESS * found->mean_work_s) {
        return BALANCE_UNEVEN;
    }
    return chance_s < DETECTABLE_EXCESS * found->mean_work_s ? BALANCE_EVEN : BALANCE_UNCLEAR;
}

static double speedup_without(const group *whole, const balance *found, double saved_s)
{
    double least_s = fmin(found->mean_work_s, whole->wall_s);
    return whole->wall_s / fmax(whole->wall_s - fmax(saved_s, 0), least_s);
}

balance balance_measure(const view_inputs *inputs, const group *whole)
{
    balance found = {
        .width = count_most_alive(whole), .busiest = &whole->members[0], .busiest_work_s = -1};
    double mean_runtime_s = 0;
    for (size_t i = 0; i < whole->member_count; i++) {
        const grouped_thread *member = &whole->members[i];
        if (!member->is_working) {
            continue;
        }
        double work_s = work_of(inputs, member->thread);
        found.mean_work_s += work_s / (double)found.width;
        mean_runtime_s +=
            fmax(clock_seconds(member->thread->cpu_ns) - work_s, 0) / (double)found.width;
        if (work_s > found.busiest_work_s) {
            found.busiest_work_s = work_s;
            found.busiest = member;
        }
    }
    found.verdict = judge(whole, &found, mean_runtime_s);
    found.speedup_balanced =
        speedup_without(whole, &found, found.busiest_work_s - found.mean_work_s);
    found.speedup_no_runtime = speedup_without(
        whole, &found, clock_seconds(found.busiest->thread->cpu_ns) - found.busiest_work_s);
    if (found.width > 1) {
        find_causes(inputs, whole, &found);
    }
    return found;
}
