/* What keeps an engine from working here, and how to lift it. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_BARRIER_H
#define LOOPSCOPE_COLLECT_ENGINES_BARRIER_H

#include <stdbool.h>

#include "base/error.h"

/* All zeros is no barrier. The texts have no full stop; the remedy starts with a capital. */
typedef struct {
    /* "seccomp", "perf_event_paranoid", "ptrace_scope", "missing-syscall", "limits",
     * "security-module", "traced", "proc" or "kernel" */
    const char *code;
    char *cause;
    char *remedy;
} barrier;

/* Why perf_event_open(), or attaching with ptrace(), has just failed with this errno. */
barrier barrier_of_perf(int cause);
barrier barrier_of_ptrace(int cause);

/* Each tries its engine's first step, and survives a filter that kills the caller. */
barrier barrier_probe_perf(void);
barrier barrier_probe_ptrace(void);

/* Likewise for the reading of a live stack, which neither engine depends on. */
barrier barrier_probe_memory_reads(void);

/* Whether a seccomp filter watches this process, so that a call should be probed first. */
bool barrier_has_filter(void);

/* Frees `found`. Returns true if it is none; else fills `err` with its cause and remedy. */
bool barrier_report(barrier found, error *err);

void barrier_free(barrier *found);

#endif
