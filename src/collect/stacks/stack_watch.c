#include "collect/stacks/stack_watch.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/stacks/live_memory.h"
#include "collect/stacks/live_walk.h"
#include "collect/stacks/read_pace.h"

enum { NODES_PER_THREAD = 16 };

/* A node is read until the thread has worked this long with no sample in it. */
static const uint64_t WATCH_NS = NS_PER_S;

typedef struct {
    uint32_t node;
    uint64_t sampled_cpu_ns;
} watched_node;

typedef struct {
    live_thread *thread;
    watched_node nodes[NODES_PER_THREAD]; /* the latest first */
    size_t count;
    bool is_in_first;     /* its latest sample was */
    uint64_t read_cpu_ns; /* at the last round */
} watched_thread;

struct stack_watch {
    module_table *modules;
    ARRAY(watched_thread) threads;
    index_map thread_by_number;
    live_walk walk;
    read_pace pace;
    uint64_t own_cpu_ns; /* at the last round */
    live_memory memory;
};

stack_watch *stack_watch_new(caller_graph *graph, call_paths *paths, module_table *modules,
                             uint64_t period_ns)
{
    stack_watch *watch = memory_new(1, sizeof *watch);
    watch->modules = modules;
    watch->walk = (live_walk){.graph = graph, .paths = paths};
    watch->pace = read_pace_start(period_ns);
    return watch;
}

void stack_watch_forget(stack_watch *watch)
{
    ARRAY_FREE(&watch->threads);
    index_map_free(&watch->thread_by_number);
}

void stack_watch_free(stack_watch *watch)
{
    stack_watch_forget(watch);
    ARRAY_FREE(&watch->walk.frames);
    free(watch);
}

/* Returns whether the node is new to the list. */
static bool move_to_front(watched_thread *watched, uint32_t node)
{
    size_t at = 0;
    while (at < watched->count && watched->nodes[at].node != node) {
        at++;
    }
    bool is_new = at == watched->count;
    if (is_new) {
        watched->count += watched->count < NODES_PER_THREAD;
        at = watched->count - 1;
    }
    memmove(watched->nodes + 1, watched->nodes, at * sizeof *watched->nodes);
    watched->nodes[0] = (watched_node){node, watched->thread->usage.cpu_ns};
    return is_new;
}

bool stack_watch_add_sample(stack_watch *watch, live_thread *thread, uint32_t node)
{
    read_pace_add_sample(&watch->pace);
    uint32_t index = index_map_get(&watch->thread_by_number, thread->number, 0);
    if (index == NO_INDEX && node == NO_INDEX) {
        return false;
    }
    if (index == NO_INDEX) {
        index = (uint32_t)watch->threads.count;
        index_map_put(&watch->thread_by_number, thread->number, 0, index);
        ARRAY_PUSH(&watch->threads, (watched_thread){.thread = thread});
    }
    watched_thread *watched = &watch->threads.items[index];
    watched->is_in_first = node != NO_INDEX;
    if (node != NO_INDEX && move_to_front(watched, node)) {
        watch->walk.wants_more |= !watch->walk.graph->nodes.items[node].routes.has_value;
    }
    return true;
}

static void read_thread(stack_watch *watch, watched_thread *watched)
{
    live_thread *thread = watched->thread;
    live_walk *walk = &watch->walk;
    walk->owner = (stack_owner){
        {watch->modules, &thread->process->space}, thread->process->number, thread->number};
    walk->memory = live_memory_start(&watch->memory, thread->tid);
    for (size_t i = 0; i < watched->count; i++) {
        walk->moment = (sighting){.cpu_ns = thread->usage.cpu_ns,
                                  .usual_gap_ns = watch->pace.pause_ns,
                                  .follows_sample = i == 0 && watched->is_in_first};
        live_walk_from(walk, watched->nodes[i].node);
    }
    /* Asking again would fill the kernel's log. */
    thread->process->is_unreadable = watch->memory.is_refused;
    watched->read_cpu_ns = thread->usage.cpu_ns;
    while (watched->count &&
           thread->usage.cpu_ns > watched->nodes[watched->count - 1].sampled_cpu_ns + WATCH_NS) {
        watched->count--;
    }
}

static void drop_thread(stack_watch *watch, size_t index)
{
    watched_thread *dropped = &watch->threads.items[index];
    uint64_t number = dropped->thread->number;
    *dropped = watch->threads.items[--watch->threads.count];
    index_map_put(&watch->thread_by_number, dropped->thread->number, 0, (uint32_t)index);
    index_map_remove(&watch->thread_by_number, number, 0);
}

uint64_t stack_watch_read(stack_watch *watch, uint64_t since_launch_ns)
{
    if (watch->threads.count == 0) {
        return UINT64_MAX;
    }
    watch->walk.round++;
    for (size_t i = watch->threads.count; i-- > 0;) {
        watched_thread *watched = &watch->threads.items[i];
        live_thread *thread = watched->thread;
        if (thread->end_ns != UNKNOWN || thread->process->is_unreadable || watched->count == 0) {
            drop_thread(watch, i);
            continue;
        }
        ledger_advance(&thread->usage, since_launch_ns);
        if (thread->usage.cpu_ns != watched->read_cpu_ns) {
            read_thread(watch, watched);
        }
    }
    uint64_t own_cpu_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
    read_pace_end_round(&watch->pace, since_launch_ns, own_cpu_ns - watch->own_cpu_ns,
                        watch->walk.wants_more);
    watch->own_cpu_ns = own_cpu_ns;
    watch->walk.wants_more = false;
    return watch->pace.pause_ns;
}
