#include "collect/engines/ptrace/tracees.h"

#include "base/memory.h"
#include "collect/engines/ptrace/request.h"

static uint32_t index_of(const tracees *table, pid_t tid)
{
    return index_map_get(&table->by_tid, (uint64_t)tid, 0);
}

tracee *tracees_find(const tracees *table, pid_t tid)
{
    uint32_t index = index_of(table, tid);
    return index == NO_INDEX ? NULL : table->threads.items[index];
}

/* A first thread stays until the others have ended, so it stands for its process. */
static traced_process *process_of(const tracees *table, pid_t pid, pid_t parent)
{
    const tracee *first = tracees_find(table, pid);
    if (first) {
        return first->process;
    }
    traced_process *process = memory_new(1, sizeof *process);
    process->pid = pid;
    const tracee *maker = tracees_find(table, parent);
    if (maker) {
        process->maps = process_maps_copy(&maker->process->maps);
    }
    return process;
}

tracee *tracees_add(tracees *table, pid_t tid, pid_t pid, pid_t parent)
{
    tracee *thread = memory_new(1, sizeof *thread);
    thread->tid = tid;
    thread->process = process_of(table, pid, parent);
    thread->process->thread_count++;
    index_map_put(&table->by_tid, (uint64_t)tid, 0, (uint32_t)table->threads.count);
    ARRAY_PUSH(&table->threads, thread);
    return thread;
}

void tracees_remove(tracees *table, tracee *thread)
{
    uint32_t index = index_of(table, thread->tid);
    tracee *last = table->threads.items[index] = table->threads.items[--table->threads.count];
    index_map_put(&table->by_tid, (uint64_t)last->tid, 0, index);
    index_map_remove(&table->by_tid, (uint64_t)thread->tid, 0);
    if (--thread->process->thread_count == 0) {
        process_maps_free(&thread->process->maps);
        free(thread->process);
    }
    vitals_close(&thread->files);
    free(thread);
}

void tracees_renumber(tracees *table, tracee *thread, pid_t tid)
{
    index_map_put(&table->by_tid, (uint64_t)tid, 0, index_of(table, thread->tid));
    index_map_remove(&table->by_tid, (uint64_t)thread->tid, 0);
    vitals_close(&thread->files);
    thread->tid = tid;
}

process_address tracees_stack_top(const tracees *table, pid_t pid, process_address address)
{
    process_address nearest = 0;
    for (size_t i = 0; i < table->threads.count; i++) {
        const tracee *thread = table->threads.items[i];
        if (thread->process->pid == pid && thread->stack_top - address < nearest - address) {
            nearest = thread->stack_top;
        }
    }
    return nearest;
}

event tracee_event(const tracee *thread, event_kind kind)
{
    return (event){
        .kind = kind, .pid = thread->process->pid, .tid = thread->tid, .cpu = thread->status.cpu};
}

void tracee_interrupt(tracee *thread)
{
    thread->is_interrupted = request_make(PTRACE_INTERRUPT, thread->tid, 0, 0) == 0;
}
