#include "collect/engines/ptrace/vitals.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "machine/proc.h"

enum {
    SPARE_DESCRIPTORS = 16,
    TEXT_SIZE = 1024,
    /* A running thread's CPU time is brought up to date at each tick of the scheduler. */
    LONGEST_TICK_NS = 10 * NS_PER_MS,
    /* As proc(5) numbers the fields of "stat". */
    STATE_FIELD = 3,
    MINOR_FAULTS_FIELD = 10,
    MAJOR_FAULTS_FIELD = 12,
    THREADS_FIELD = 20,
    CPU_FIELD = 39,
};

static bool read_text(int *kept, pid_t tid, const char *name, char text[TEXT_SIZE])
{
    int fd = *kept ? *kept : proc_open_thread_file(tid, name);
    if (fd < 0) {
        return false;
    }
    ssize_t size = pread(fd, text, TEXT_SIZE - 1, 0);
    text[size > 0 ? size : 0] = '\0';
    if (*kept || fd < getdtablesize() - SPARE_DESCRIPTORS) {
        *kept = fd;
    } else {
        close(fd);
    }
    return size > 0;
}

void vitals_read_times(vitals_files *files, pid_t tid, thread_times *times)
{
    char text[TEXT_SIZE];
    if (read_text(&files->times, tid, "schedstat", text)) {
        char *next = text;
        times->cpu_ns = strtoull(next, &next, 10);
        times->waited_ns = strtoull(next, &next, 10);
        times->turns = strtoull(next, &next, 10);
        times->read_ns = clock_now_ns(CLOCK_MONOTONIC);
    }
}

bool vitals_can_follow(const thread_times *earlier, const thread_times *later)
{
    return later->cpu_ns >= earlier->cpu_ns &&
           later->cpu_ns - earlier->cpu_ns <= later->read_ns - earlier->read_ns + LONGEST_TICK_NS;
}

void vitals_read_status(vitals_files *files, pid_t tid, thread_status *status)
{
    char text[TEXT_SIZE];
    const char *name = read_text(&files->status, tid, "stat", text) ? strchr(text, '(') : NULL;
    const char *next = name ? strrchr(name, ')') : NULL;
    if (!next || strlen(next) < strlen(") R")) {
        return;
    }
    *status = (thread_status){.state = next[strlen(") ")]};
    snprintf(status->name, sizeof status->name, "%.*s", (int)(next - name - 1), name + 1);
    for (int field = STATE_FIELD; field <= CPU_FIELD && (next = strchr(next + 1, ' ')); field++) {
        if (field == MINOR_FAULTS_FIELD || field == MAJOR_FAULTS_FIELD) {
            status->faults += strtoull(next, NULL, 10);
        } else if (field == THREADS_FIELD) {
            status->thread_count = strtoul(next, NULL, 10);
        } else if (field == CPU_FIELD) {
            status->cpu = (uint32_t)strtoul(next, NULL, 10);
        }
    }
}

void vitals_close(vitals_files *files)
{
    if (files->times) {
        close(files->times);
    }
    if (files->status) {
        close(files->status);
    }
    *files = (vitals_files){0};
}
