/* What /proc says about one thread, read at every period and therefore from files kept open. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_VITALS_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_VITALS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { THREAD_NAME_SIZE = 16 }; /* the kernel's limit */

/* All zeros is none open. */
typedef struct {
    int times;
    int status;
} vitals_files;

/* The scheduler's sums. Those of a thread that is on a CPU or waits for one lag behind. */
typedef struct {
    uint64_t cpu_ns;
    uint64_t waited_ns; /* for a CPU */
    uint64_t turns;     /* on one */
    uint64_t read_ns;   /* when they were read; 0 for never */
} thread_times;

/* It costs several times more than the above. */
typedef struct {
    char state; /* 'R' on a CPU or ready for one, 'Z' after its end */
    uint32_t cpu;
    uint64_t faults;
    size_t thread_count; /* of its process, with those that have ended and wait for us */
    char name[THREAD_NAME_SIZE];
} thread_status;

/* Each leaves its result as it was if the thread is gone. */
void vitals_read_times(vitals_files *files, pid_t tid, thread_times *times);
void vitals_read_status(vitals_files *files, pid_t tid, thread_status *status);

/* Whether one thread can have given both readings. An exec swaps the ids of two. */
bool vitals_can_follow(const thread_times *earlier, const thread_times *later);

void vitals_close(vitals_files *files);

#endif
