#include "collect/stacks/stack_walker.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/stacks/claims.h"
#include "collect/stacks/stack_watch.h"

/* Beyond these we forget all that live stacks have shown, so that memory stays bounded. */
enum { NODE_LIMIT = 12000, CLAIM_LIMIT = 90000 };

/* A sample waits this long for a read that finds its frames. */
static const uint64_t LONGEST_WAIT_NS = 24 * NS_PER_MS;

typedef struct {
    live_thread *thread;
    uint64_t time_ns;
    uint32_t node; /* of its outermost exact frame */
    size_t first;  /* of those, in `waiting_frames` */
    size_t count;
    bool is_in_kernel;
} waiting_sample;

struct stack_walker {
    stacks_mode mode;
    frame_writer writer;
    call_paths paths;
    exact_stack exact; /* of the sample at hand */
    caller_graph graph;
    claims made;
    stack_watch *watch;
    ARRAY(waiting_sample) waiting;
    exact_frames waiting_frames;
};

stack_walker *stack_walker_new(stacks_mode mode, uint64_t period_ns, module_table *modules,
                               frame_table *frames)
{
    stack_walker *walker = memory_new(1, sizeof *walker);
    walker->mode = mode;
    walker->writer = (frame_writer){modules, frames};
    walker->made = (claims){.graph = &walker->graph, .writer = walker->writer};
    walker->watch = stack_watch_new(&walker->graph, &walker->paths, modules, period_ns);
    return walker;
}

void stack_walker_free(stack_walker *walker)
{
    stack_watch_free(walker->watch);
    claims_forget(&walker->made);
    caller_graph_free(&walker->graph);
    call_paths_free(&walker->paths);
    ARRAY_FREE(&walker->exact.frames);
    ARRAY_FREE(&walker->exact.registers);
    ARRAY_FREE(&walker->waiting);
    ARRAY_FREE(&walker->waiting_frames);
    free(walker);
}

uint32_t stack_walker_leaf(stack_walker *walker, const live_process *process,
                           process_address address)
{
    code_map code = {walker->writer.modules, &process->space};
    return frame_writer_place(&walker->writer, NO_INDEX, code_map_find(&code, address));
}

static void write_sample(stack_walker *walker, const waiting_sample *sample,
                         const exact_frames *frames, uint32_t above)
{
    for (size_t i = sample->count; i-- > 0;) {
        above = frame_writer_place(&walker->writer, above, frames->items[sample->first + i].site);
    }
    if (sample->is_in_kernel) {
        above = frame_writer_mark(&walker->writer, above, MODULE_KERNEL, 0);
    }
    ledger_add_sample(&sample->thread->usage, above);
}

static uint32_t node_of(stack_walker *walker, const stack_owner *owner, const unwind_frame *frame)
{
    frame_identity identity;
    return caller_graph_identify(&owner->code, frame, &identity)
               ? caller_graph_node(&walker->graph, owner, &identity, frame)
               : NO_INDEX;
}

/* The node at the end of the frame-pointer chain, or NO_INDEX if we could not go on from there. */
static uint32_t node_after_chain(stack_walker *walker, const stack_owner *owner)
{
    const exact_stack *exact = &walker->exact;
    uint32_t node = node_of(walker, owner, &exact->top);
    if (node != NO_INDEX || exact->has_spent_chain) {
        return node;
    }
    node = caller_graph_locator(&walker->graph, owner, ARRAY_LAST(&exact->frames)->site);
    return walker->graph.nodes.items[node].routes.has_several ? NO_INDEX : node;
}

static void put_off(stack_walker *walker, const stack_owner *owner, waiting_sample sample,
                    uint32_t edge)
{
    const exact_stack *exact = &walker->exact;
    sample.node = sample.count > exact->copied_count ? node_after_chain(walker, owner) : NO_INDEX;
    if (sample.node == NO_INDEX) {
        sample.node = edge;
        sample.count = exact->copied_count;
    }
    sample.first = walker->waiting_frames.count;
    for (size_t i = 0; i < sample.count; i++) {
        ARRAY_PUSH(&walker->waiting_frames, exact->frames.items[i]);
    }
    ARRAY_PUSH(&walker->waiting, sample);
}

const exact_stack *stack_walker_add_sample(stack_walker *walker, live_thread *thread,
                                           const event *sampled)
{
    const live_process *process = thread->process;
    stack_owner owner = {
        {walker->writer.modules, &process->space}, process->number, thread->number};
    exact_stack *exact = &walker->exact;
    exact_stack_walk(exact, &owner.code, &walker->paths, &sampled->sample, walker->mode,
                     thread->sve_bits);
    if (exact->end == TRUNCATED_BEYOND_COPY && process->is_unreadable) {
        exact->end = TRUNCATED_NO_ACCESS;
    }
    uint32_t edge =
        exact->end == TRUNCATED_BEYOND_COPY ? node_of(walker, &owner, &exact->edge) : NO_INDEX;
    if (stack_watch_add_sample(walker->watch, thread, edge)) {
        caller_graph_add_proofs(&walker->graph, &owner, &exact->frames);
    }
    waiting_sample sample = {thread, sampled->time_ns, .count = exact->frames.count,
                             .is_in_kernel = sampled->sample.is_in_kernel};
    if (edge == NO_INDEX) {
        write_sample(walker, &sample, &exact->frames,
                     frame_writer_end(&walker->writer, exact->end));
    } else {
        put_off(walker, &owner, sample, edge);
    }
    return exact;
}

static uint32_t infer_callers(stack_walker *walker, const waiting_sample *sample)
{
    if (sample->thread->process->is_unreadable) {
        return frame_writer_end(&walker->writer, TRUNCATED_NO_ACCESS);
    }
    uint32_t above = claims_make(&walker->made, sample->node, sample->time_ns);
    return frame_writer_mark(&walker->writer, above, MODULE_INFERRED, 0);
}

/* Those from after `patient_from_ns` stay, if another read may settle their callers. */
static void write_waiting(stack_walker *walker, uint64_t patient_from_ns)
{
    exact_frames *frames = &walker->waiting_frames;
    size_t count = walker->waiting.count;
    walker->waiting.count = frames->count = 0;
    for (size_t i = 0; i < count; i++) {
        waiting_sample sample = walker->waiting.items[i];
        if (sample.time_ns <= patient_from_ns ||
            !claims_await_read(&walker->made, sample.node, sample.time_ns)) {
            write_sample(walker, &sample, frames, infer_callers(walker, &sample));
            continue;
        }
        memmove(frames->items + frames->count, frames->items + sample.first,
                sample.count * sizeof *frames->items);
        sample.first = frames->count;
        frames->count += sample.count;
        walker->waiting.items[walker->waiting.count++] = sample;
    }
}

void stack_walker_end_slice(stack_walker *walker)
{
    write_waiting(walker, UINT64_MAX);
    claims_review(&walker->made);
}

uint64_t stack_walker_settle(stack_walker *walker, uint64_t since_launch_ns)
{
    uint64_t pause_ns = stack_watch_read(walker->watch, since_launch_ns);
    write_waiting(walker, clock_now_ns(CLOCK_MONOTONIC) - LONGEST_WAIT_NS);
    if (walker->graph.nodes.count + walker->graph.routes.count / 2 > NODE_LIMIT ||
        walker->made.all.count > CLAIM_LIMIT) {
        stack_walker_end_slice(walker);
        claims_forget(&walker->made);
        stack_watch_forget(walker->watch);
        caller_graph_free(&walker->graph);
    }
    return pause_ns;
}
