#include "report/explain/run_evidence.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"

enum { LEAST_SAMPLES = 48 };

/* Of a loop's samples: the share that the recorder must have watched. Of those in the threads that
 * have any count: the share that must have one. */
static const double LEAST_WATCHED = 0.25;
static const double LEAST_COUNTED = 0.75;

static const rate_obstacle OBSTACLES[COUNT_OUTCOME_COUNT] = {
    [UNCOUNTED_FEW_SAMPLES] = OBSTACLE_FEW_SAMPLES,
    [UNCOUNTED_NO_COUNTER] = OBSTACLE_NO_COUNTER,
    [UNCOUNTED_NO_OUTER_COUNT] = OBSTACLE_NO_OUTER_COUNT,
    [UNCOUNTED_CONDITIONAL] = OBSTACLE_CONDITIONAL,
    [UNCOUNTED_IRREGULAR] = OBSTACLE_IRREGULAR,
    [UNCOUNTED_RECURSIVE] = OBSTACLE_RECURSIVE,
};

/* Times are in nanoseconds. */
typedef struct {
    rate_evidence *evidence;
    double samples; /* all that it has, with nested loops and callees */
    double by_outcome[COUNT_OUTCOME_COUNT];
    double iterations;
    double error;
    double variance;
    double trip_time;
    double entries; /* in proportion */
    double trip_error;
    /* The workers of an OpenMP team lack the loops around the region, so their first thread stands
     * for them. */
    double uncounted_beside;
    const profile_thread *thread;
    double thread_uncounted;
    bool thread_has_count;
} loop_pool;

typedef struct {
    ARRAY(loop_pool) loops;
    index_map by_header;
} pools;

static void add_pools(pools *all, reviewed_function *function)
{
    const function_code *code = function->code;
    size_t first = all->loops.count;
    ARRAY_RESERVE(&all->loops, first + code->loops->count);
    for (size_t i = 0; i < code->loops->count; i++) {
        index_map_put(&all->by_header, code->loops->loops[i].header, (uintptr_t)code->module,
                      (uint32_t)all->loops.count);
        ARRAY_PUSH(&all->loops, (loop_pool){.evidence = &function->evidence[i]});
    }
    for (uint32_t i = 0; i < code->flow.graph.code.count; i++) {
        for (uint32_t loop = code->flow.forest.innermost[code->flow.graph.block_of[i]];
             loop != NO_INDEX; loop = code->flow.forest.loops[loop].parent) {
            all->loops.items[first + loop].samples +=
                code->times[i].samples + code->times[i].callee_samples;
        }
    }
}

static void end_thread(loop_pool *pool)
{
    pool->uncounted_beside += pool->thread_has_count ? pool->thread_uncounted : 0;
    pool->thread_uncounted = 0;
    pool->thread_has_count = false;
}

static void add_count(loop_pool *pool, const profile_thread *thread, const loop_count *count,
                      double period_ns)
{
    if (pool->thread != thread) {
        end_thread(pool);
        pool->thread = thread;
    }
    double time = count->samples * period_ns;
    pool->by_outcome[count->outcome] += time;
    if (loop_count_is_known(count)) {
        pool->iterations += count->iterations;
        pool->error += count->error * time;
        pool->variance += count->variance * period_ns * period_ns;
        pool->thread_has_count = true;
    } else {
        pool->thread_uncounted += time;
    }
    if (count->trips > 0) {
        pool->trip_time += time;
        pool->entries += time / count->trips;
        pool->trip_error += count->trip_error * time;
    }
}

static rate_evidence weigh(const loop_pool *pool, double sample_ns)
{
    const double *times = pool->by_outcome;
    double counted = times[COUNTED_BY_COUNTER] + times[COUNTED_BY_NEST];
    double watched = counted;
    count_outcome commonest = UNCOUNTED_FEW_SAMPLES;
    for (count_outcome outcome = commonest; outcome < COUNT_OUTCOME_COUNT; outcome++) {
        watched += times[outcome];
        commonest = times[outcome] > times[commonest] ? outcome : commonest;
    }
    rate_evidence found = {.obstacle = OBSTACLES[commonest]};
    if (watched == 0 || watched < LEAST_WATCHED * pool->samples * sample_ns) {
        found.obstacle =
            pool->samples < LEAST_SAMPLES ? OBSTACLE_FEW_SAMPLES : OBSTACLE_NOT_WATCHED;
        return found;
    }
    double representative = counted > 0 ? counted + pool->uncounted_beside : watched;
    if (pool->trip_time >= LEAST_COUNTED * representative) {
        found.trip_count = pool->trip_time / pool->entries;
        found.trip_error = pool->trip_error / pool->trip_time;
    }
    double share = counted / (counted + pool->uncounted_beside);
    if (pool->iterations > 0 && share >= LEAST_COUNTED && times[UNCOUNTED_RECURSIVE] == 0) {
        found.method = times[COUNTED_BY_COUNTER] > times[COUNTED_BY_NEST] ? "counter" : "nest";
        found.ns_per_iteration = counted / pool->iterations;
        found.error = (pool->error + 1.96 * sqrt(pool->variance)) / counted + (1 - share) / 2;
    }
    return found;
}

void run_evidence_give(const profile *loaded, const selection *chosen)
{
    pools all = {0};
    for (size_t i = 0; i < chosen->batch->functions.count; i++) {
        add_pools(&all, chosen->batch->functions.items[i]);
    }
    bool is_recorded = false;
    for (size_t i = 0; all.loops.count && i < chosen->whole->member_count; i++) {
        const grouped_thread *member = &chosen->whole->members[i];
        is_recorded |= member->recorder->reads_counters;
        for (size_t j = 0; j < member->thread->loop_counts.count; j++) {
            const loop_count *count = &member->thread->loop_counts.items[j];
            uint32_t index = index_map_get(&all.by_header, count->header,
                                           (uintptr_t)loaded->modules.items[count->module].code);
            if (index != NO_INDEX) {
                add_count(&all.loops.items[index], member->thread, count,
                          member->recorder->period_s * (double)NS_PER_S);
            }
        }
    }
    for (size_t i = 0; i < all.loops.count; i++) {
        loop_pool *pool = &all.loops.items[i];
        end_thread(pool);
        rate_evidence none = {.obstacle =
                                  is_recorded ? OBSTACLE_TIME_FILTER : OBSTACLE_NOT_RECORDED};
        *pool->evidence = is_recorded && !loaded->is_time_filtered
                              ? weigh(pool, chosen->batch->options.sample_ns)
                              : none;
    }
    ARRAY_FREE(&all.loops);
    index_map_free(&all.by_header);
}
