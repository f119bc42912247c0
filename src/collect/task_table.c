#include "collect/task_table.h"

#include "base/memory.h"
#include "base/text.h"

live_process *task_table_process(const task_table *tasks, pid_t pid)
{
    uint32_t index = index_map_get(&tasks->process_by_pid, (uint64_t)pid, 0);
    return index == NO_INDEX ? NULL : tasks->processes.items[index];
}

live_thread *task_table_thread(const task_table *tasks, pid_t tid)
{
    uint32_t index = index_map_get(&tasks->thread_by_tid, (uint64_t)tid, 0);
    return index == NO_INDEX ? NULL : tasks->threads.items[index];
}

static void list_process(task_table *tasks, live_process *process)
{
    index_map_put(&tasks->process_by_pid, (uint64_t)process->pid, 0,
                  (uint32_t)tasks->processes.count);
    ARRAY_PUSH(&tasks->processes, process);
}

static void list_thread(task_table *tasks, live_thread *thread)
{
    index_map_put(&tasks->thread_by_tid, (uint64_t)thread->tid, 0, (uint32_t)tasks->threads.count);
    ARRAY_PUSH(&tasks->threads, thread);
}

live_process *task_table_add_process(task_table *tasks, pid_t pid, const live_process *parent)
{
    live_process *process = memory_new(1, sizeof *process);
    *process = (live_process){.number = tasks->process_count++,
                              .parent = UNKNOWN,
                              .pid = pid,
                              .place = NO_JOB_PLACE,
                              .may_scan_maps = true};
    if (parent) {
        process->parent = (int64_t)parent->number;
        process->program = text_copy(parent->program);
        process->place = parent->place;
        process->space = address_space_copy(&parent->space);
    }
    list_process(tasks, process);
    return process;
}

live_thread *task_table_add_thread(task_table *tasks, live_process *process, pid_t tid,
                                   const char *name, uint64_t time_ns)
{
    live_thread *thread = memory_new(1, sizeof *thread);
    *thread = (live_thread){.number = tasks->thread_count++,
                            .process = process,
                            .tid = tid,
                            .name = text_copy(name),
                            .start_ns = time_ns,
                            .end_ns = UNKNOWN};
    process->live_threads++;
    list_thread(tasks, thread);
    return thread;
}

void task_table_end_thread(task_table *tasks, live_thread *thread, uint64_t time_ns)
{
    ledger_stopped(&thread->usage, time_ns, false);
    loop_tree_close(&thread->loops);
    thread->end_ns = (int64_t)time_ns;
    thread->is_written = false;
    index_map_remove(&tasks->thread_by_tid, (uint64_t)thread->tid, 0);
    if (--thread->process->live_threads == 0) {
        index_map_remove(&tasks->process_by_pid, (uint64_t)thread->process->pid, 0);
        ARRAY_FREE(&thread->process->space);
    }
}

uint64_t task_table_end_others(task_table *tasks, live_process *process,
                               const live_thread *survivor, uint64_t time_ns)
{
    uint64_t cpu_ns = 0;
    for (size_t i = 0; i < tasks->threads.count && process->live_threads > (survivor != NULL);
         i++) {
        live_thread *thread = tasks->threads.items[i];
        if (thread->process == process && thread != survivor && thread->end_ns == UNKNOWN) {
            task_table_end_thread(tasks, thread, time_ns);
            cpu_ns += thread->usage.cpu_ns;
        }
    }
    return cpu_ns;
}

bool task_table_is_full(const task_table *tasks)
{
    /* A sum takes about 70 bytes, and an ended thread or one of its loops as much as this many
     * sums. */
    enum { SUM_LIMIT = 100000, SUMS_A_THREAD = 12, SUMS_A_LOOP = 12 };
    size_t sums = (tasks->threads.count - tasks->thread_by_tid.count) * SUMS_A_THREAD;
    for (size_t i = 0; i < tasks->threads.count; i++) {
        const live_thread *thread = tasks->threads.items[i];
        sums += ledger_size(&thread->usage);
        sums += thread->end_ns == UNKNOWN ? 0 : thread->loops.nodes.capacity * SUMS_A_LOOP;
    }
    return sums >= SUM_LIMIT;
}

static void free_process(live_process *process)
{
    free(process->program);
    ARRAY_FREE(&process->space);
    free(process);
}

static void free_thread(live_thread *thread)
{
    free(thread->name);
    free(thread->allowed_cpus);
    ledger_free(&thread->usage);
    loop_tree_free(&thread->loops);
    free(thread);
}

static void write_threads(task_table *tasks, stream_writer *stream, bool keeps_usage)
{
    size_t count = tasks->threads.count;
    tasks->threads.count = 0;
    for (size_t i = 0; i < count; i++) {
        live_thread *thread = tasks->threads.items[i];
        if (!thread->is_written) {
            thread_record described = {
                thread->number,   thread->process->number, (uint64_t)thread->tid, thread->name,
                thread->start_ns, thread->end_ns,          thread->allowed_cpus,  thread->sve_bits};
            stream_writer_add(stream, &(record){RECORD_THREAD, .thread = described});
            thread->is_written = true;
        }
        if (ledger_has_news(&thread->usage)) {
            ledger_write(&thread->usage, thread->number, keeps_usage ? stream : NULL);
        }
        loop_tree_write(&thread->loops, thread->number, thread->end_ns != UNKNOWN, stream);
        if (thread->end_ns == UNKNOWN) {
            list_thread(tasks, thread);
        } else {
            free_thread(thread);
        }
    }
}

static void write_processes(task_table *tasks, stream_writer *stream)
{
    size_t count = tasks->processes.count;
    tasks->processes.count = 0;
    for (size_t i = 0; i < count; i++) {
        live_process *process = tasks->processes.items[i];
        if (!process->is_written) {
            process_record described = {process->number,  process->parent, (uint64_t)process->pid,
                                        process->program, process->place,  process->uses_mpi};
            stream_writer_add(stream, &(record){RECORD_PROCESS, .process = described});
            process->is_written = true;
        }
        process->may_scan_maps = true;
        if (process->live_threads > 0) {
            list_process(tasks, process);
        } else {
            free_process(process);
        }
    }
}

void task_table_write(task_table *tasks, stream_writer *stream, bool keeps_usage)
{
    write_threads(tasks, stream, keeps_usage);
    write_processes(tasks, stream);
}

void task_table_free(task_table *tasks)
{
    for (size_t i = 0; i < tasks->threads.count; i++) {
        free_thread(tasks->threads.items[i]);
    }
    for (size_t i = 0; i < tasks->processes.count; i++) {
        free_process(tasks->processes.items[i]);
    }
    ARRAY_FREE(&tasks->threads);
    ARRAY_FREE(&tasks->processes);
    index_map_free(&tasks->thread_by_tid);
    index_map_free(&tasks->process_by_pid);
}
