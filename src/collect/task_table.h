/* The recorded processes and threads. Those that have ended stay only until the next slice. */
#ifndef LOOPSCOPE_COLLECT_TASK_TABLE_H
#define LOOPSCOPE_COLLECT_TASK_TABLE_H

#include <sys/types.h>

#include "collect/address_space.h"
#include "collect/counters/loop_tree.h"
#include "collect/ledger.h"

typedef struct {
    uint64_t number;
    int64_t parent;
    pid_t pid;
    char *program;
    job_place place;
    bool uses_mpi;
    bool is_written; /* the stream has the fields above as they are now */
    address_space space;
    size_t live_threads;
    bool awaits_program;     /* the next mapping is the executable */
    bool awaits_environment; /* exec has yet to lay it out */
    bool may_scan_maps;      /* once a slice, for an address in no known mapping */
    bool is_unreadable;      /* the kernel has refused us its memory */
} live_process;

typedef struct {
    uint64_t number;
    live_process *process;
    pid_t tid;
    char *name;
    uint64_t start_ns;
    int64_t end_ns;
    char *allowed_cpus;
    uint32_t sve_bits; /* 0 until an event tells it */
    bool is_written;
    ledger usage;
    loop_tree loops;
} live_thread;

/* All zeros is an empty table. */
typedef struct {
    ARRAY(live_process *) processes;
    ARRAY(live_thread *) threads;
    index_map process_by_pid; /* live ones only, since ids are reused */
    index_map thread_by_tid;
    uint64_t process_count;
    uint64_t thread_count;
} task_table;

live_process *task_table_process(const task_table *tasks, pid_t pid);
live_thread *task_table_thread(const task_table *tasks, pid_t tid);

/* The process starts as a copy of `parent`, which may be NULL. It must be given a thread. */
live_process *task_table_add_process(task_table *tasks, pid_t pid, const live_process *parent);
live_thread *task_table_add_thread(task_table *tasks, live_process *process, pid_t tid,
                                   const char *name, uint64_t time_ns);

/* A process ends with its last thread. */
void task_table_end_thread(task_table *tasks, live_thread *thread, uint64_t time_ns);

/* Ends all threads of the process but `survivor`, which may be NULL. Returns their CPU time. */
uint64_t task_table_end_others(task_table *tasks, live_process *process,
                               const live_thread *survivor, uint64_t time_ns);

/* Whether the ended threads and the sums that wait for the next slice take several MB. */
bool task_table_is_full(const task_table *tasks);

/* Writes what has changed since the last call, and forgets the tasks that have ended.
 * Without `keeps_usage`, what the threads did in that time is dropped. */
void task_table_write(task_table *tasks, stream_writer *stream, bool keeps_usage);

void task_table_free(task_table *tasks);

#endif
