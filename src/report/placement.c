#include "report/placement.h"

#include <inttypes.h>

#include "base/clock.h"

static const double CONTENDED_SHARE = 0.25;
static const double CONTENDED_S = 0.5;
/* Demand above the number of CPUs by this many threads is more than passing overlap. */
static const double CROWDING_MARGIN = 0.5;

/* Each is compared with all the others. */
enum { POOL_LIMIT = 2048 };

/* The working threads of one node that may run on one set of CPUs. */
typedef struct {
    const char *allowed;
    number_set cpus;
    size_t threads;
    double demand; /* the threads that were running or ready to, on average */
    uint64_t migrations;
} cpu_pool;

typedef ARRAY(cpu_pool) cpu_pools;

static uint64_t middle_of_busiest(const group *node)
{
    const profile_thread *busiest = node->members[0].thread;
    for (size_t i = 0; i < node->member_count; i++) {
        if (node->members[i].thread->cpu_ns > busiest->cpu_ns) {
            busiest = node->members[i].thread;
        }
    }
    return (busiest->start_ns + busiest->end_ns) / 2;
}

/* Only threads alive at one moment count, so that successive ones do not add up. */
static cpu_pools find_pools(const group *node)
{
    cpu_pools pools = {0};
    index_map known = {0};
    uint64_t moment_ns = middle_of_busiest(node);
    ARRAY_RESERVE(&pools, 1);
    for (size_t i = 0; i < node->member_count && pools.count < POOL_LIMIT; i++) {
        const profile_thread *thread = node->members[i].thread;
        if (!node->members[i].is_working || !thread->allowed_cpus || moment_ns < thread->start_ns ||
            moment_ns >= thread->end_ns) {
            continue;
        }
        uint32_t index =
            index_map_intern(&known, (uintptr_t)thread->allowed_cpus, 0, (uint32_t)pools.count);
        if (index == pools.count) {
            ARRAY_PUSH(&pools, (cpu_pool){.allowed = thread->allowed_cpus});
            number_set_parse(&pools.items[index].cpus, thread->allowed_cpus);
        }
        cpu_pool *pool = &pools.items[index];
        pool->threads++;
        pool->demand += (double)(thread->cpu_ns + thread->preempted_ns) /
                        (double)(thread->end_ns - thread->start_ns);
        pool->migrations += thread->migrations;
    }
    index_map_free(&known);
    return pools;
}

static bool is_within(const number_set *inner, const number_set *outer)
{
    for (size_t i = 0; i < inner->count; i++) {
        if (inner->items[i] & ~(i < outer->count ? outer->items[i] : 0)) {
            return false;
        }
    }
    return true;
}

/* Each returns true once it has warned: one example is enough. */
typedef bool pool_check(profile *loaded, const char *node, const cpu_pools *pools,
                        const cpu_pool *pool);

static bool check_crowding(profile *loaded, const char *node, const cpu_pools *pools,
                           const cpu_pool *pool)
{
    double demand = 0;
    size_t threads = 0;
    for (size_t i = 0; i < pools->count; i++) {
        if (is_within(&pools->items[i].cpus, &pool->cpus)) {
            demand += pools->items[i].demand;
            threads += pools->items[i].threads;
        }
    }
    size_t cpus = number_set_size(&pool->cpus);
    if (cpus == 0 || threads <= cpus || demand < (double)cpus + CROWDING_MARGIN) {
        return false;
    }
    profile_warn(loaded, "oversubscribed",
                 "%s is oversubscribed: %zu threads take turns on %zu CPU%s (%s). Use fewer "
                 "threads or ranks, or bind them to more cores",
                 node, threads, cpus, text_plural(cpus), pool->allowed);
    return true;
}

static bool check_binding(profile *loaded, const char *node, const cpu_pools *pools,
                          const cpu_pool *pool)
{
    (void)pools;
    if (pool->threads < 2 || number_set_size(&pool->cpus) < 2) {
        return false;
    }
    profile_warn(loaded, "unbound-threads",
                 "%zu threads on %s are not bound to cores: they share CPUs %s and moved %" PRIu64
                 " time%s. Pin them: with OpenMP, set OMP_PROC_BIND=true; with MPI, use the "
                 "launcher's binding",
                 pool->threads, node, pool->allowed, pool->migrations,
                 text_plural(pool->migrations));
    return true;
}

static bool check_pools(profile *loaded, const number_set *ranks, pool_check *check)
{
    grouping nodes = grouping_make(loaded, LEVEL_NODE, ranks);
    bool has_warned = false;
    for (size_t i = 0; i < nodes.groups.count && !has_warned; i++) {
        const group *node = &nodes.groups.items[i];
        cpu_pools pools = find_pools(node);
        for (size_t j = 0; j < pools.count && !has_warned; j++) {
            has_warned = check(loaded, node->members[0].recorder->node, &pools, &pools.items[j]);
        }
        for (size_t j = 0; j < pools.count; j++) {
            ARRAY_FREE(&pools.items[j].cpus);
        }
        ARRAY_FREE(&pools);
    }
    grouping_free(&nodes);
    return has_warned;
}

static void check_contention(profile *loaded, const group *whole)
{
    double preempted_s = 0;
    double ready_s = 0;
    for (size_t i = 0; i < whole->member_count; i++) {
        const profile_thread *thread = whole->members[i].thread;
        /* The others include short ones that push each other off. */
        if (whole->members[i].is_working && thread->allowed_cpus) {
            preempted_s += clock_seconds(thread->preempted_ns);
            ready_s += clock_seconds(thread->preempted_ns + thread->cpu_ns);
        }
    }
    if (preempted_s > CONTENDED_SHARE * ready_s && preempted_s > CONTENDED_S) {
        profile_warn(
            loaded, "busy-machine",
            "threads that were ready to run waited %.0f%% of the time for a CPU, so wall times and "
            "the waits for them are too long. Use cores that nothing else runs on",
            100 * preempted_s / ready_s);
    }
}

void placement_check_crowding(profile *loaded, const group *whole, const number_set *ranks)
{
    if (!check_pools(loaded, ranks, check_crowding)) {
        check_contention(loaded, whole);
    }
}

void placement_check_binding(profile *loaded, const number_set *ranks)
{
    check_pools(loaded, ranks, check_binding);
}
