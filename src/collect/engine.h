/* A way to watch a program from outside. */
#ifndef LOOPSCOPE_COLLECT_ENGINE_H
#define LOOPSCOPE_COLLECT_ENGINE_H

#include "base/error.h"
#include "collect/event.h"
#include "collect/sampling.h"
#include "machine/host.h"

typedef struct {
    pid_t program; /* it has yet to call exec */
    uint64_t period_ns;
    stacks_mode stacks;
    const host *node;
    int64_t local_ranks; /* the recorders that share this node's limits, or UNKNOWN */
} engine_options;

typedef struct {
    const char *name;
    /* Follows the program and all that it starts. Returns the engine's state, or NULL. */
    void *(*open)(const engine_options *options, error *err);
    bool (*samples_kernel)(void *state);
    /* Counts one more event, under the next number; or says why it cannot. */
    bool (*add_counter)(void *state, const char *name, error *err);
    /* Hands over how fully those were counted since the last call. NULL if it has none. */
    void (*read_coverage)(void *state, event_handler *handle, void *context);
    /* Sleeps until events pile up or time runs out. Returns true, at once, if `fd` is readable. */
    bool (*wait)(void *state, int fd, int timeout_ms);
    /* Hands over, in time order, every event up to a time that is already past. */
    void (*drain)(void *state, uint64_t until_ns, event_handler *handle, void *context);
    /* After the last drain: the number of lost events that no EVENT_LOST has told of. */
    uint64_t (*untold_losses)(void *state);
    /* The CPU time of a process that works for it. NULL if it has none. */
    uint64_t (*helper_cpu_ns)(void *state);
    void (*close)(void *state);
} engine;

extern const engine PERF_ENGINE;
extern const engine PTRACE_ENGINE;

#endif
