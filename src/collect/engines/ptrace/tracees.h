/* The threads and processes that we trace. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_TRACEES_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_TRACEES_H

#include "base/index_map.h"
#include "collect/engines/ptrace/maps.h"
#include "collect/engines/ptrace/pace.h"
#include "collect/engines/ptrace/repair.h"
#include "collect/engines/ptrace/vitals.h"

typedef struct {
    pid_t pid;
    size_t thread_count;
    process_maps maps;
} traced_process;

/* One round of looks at all threads. */
typedef struct {
    uint64_t due_ns;
    uint64_t late_ns; /* in starting */
} look_time;

typedef struct {
    pid_t tid;
    traced_process *process;
    process_address stack_top; /* 0 until its first stop */
    bool is_interrupted;       /* and has yet to stop for that */
    repair mending;

    vitals_files files;
    thread_times times; /* the latest reading, as is the next */
    thread_status status;
    uint64_t told_waited_ns;

    pace share;
    look_time latest_look; /* the one that has interrupted it, or all zeros */
    thread_times look_times;
    uint64_t next_look_ns;    /* a long sleeper is looked at less often */
    bool is_asleep;           /* at the latest look */
    uint64_t asleep_since_ns; /* when it was first seen in its latest sleep, or 0 */
    thread_times sleep_times;
    uint64_t stopped_ns; /* when `times` was last read at a stop */
    thread_times stop_times;
    int given_signal; /* the latest */
    thread_times signal_times;
} tracee;

/* All zeros is an empty table. */
typedef struct {
    ARRAY(tracee *) threads;
    index_map by_tid;
} tracees;

tracee *tracees_find(const tracees *table, pid_t tid);

/* A new process starts with a copy of its parent's maps, if we have those. */
tracee *tracees_add(tracees *table, pid_t tid, pid_t pid, pid_t parent);

/* The last thread takes the place of the one removed. */
void tracees_remove(tracees *table, tracee *thread);

/* After an exec, a thread has its process's id. */
void tracees_renumber(tracees *table, tracee *thread, pid_t tid);

/* The top of the stack of that process which may hold `address`, or 0. */
process_address tracees_stack_top(const tracees *table, pid_t pid, process_address address);

/* An event of this thread, with nothing yet in the part that goes by its kind. */
event tracee_event(const tracee *thread, event_kind kind);

/* Makes it stop soon, without a signal. */
void tracee_interrupt(tracee *thread);

#endif
