/* The work of the recording process: drain the engine, and write a slice now and then. */
#ifndef LOOPSCOPE_COLLECT_RECORDER_H
#define LOOPSCOPE_COLLECT_RECORDER_H

#include "collect/engine.h"
#include "collect/supervisor.h"
#include "machine/host.h"
#include "store/record.h"

typedef struct {
    const text_list *command;
    const char *directory;
    int stream_fd;
    const host *node;
    job_place place;
    uint64_t job;
    const sampling *wanted;
    const engine *type;
    uint64_t period_ns;
    bool speaks_for_job; /* so it gives the warnings that all ranks have */
    bool keeps_binaries;
} recorder_options;

/* A companion_work, whose context is a recorder_options. */
void recorder_run(void *context, pid_t program, int channel);

#endif
