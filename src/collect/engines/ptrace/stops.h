/* What to do when a traced thread stops or ends. Each stop is over when its call here returns. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_STOPS_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_STOPS_H

#include "collect/engines/ptrace/sampler.h"

typedef struct {
    sampler sampling;
    tracees table;
    bool has_launched;         /* until its first exec, the program is only a copy of ours */
    uint64_t next_deadline_ns; /* no repaired call ends sooner */
    text_list exempted;        /* the programs that we have warned of */
    size_t streak;             /* stops served since we last found none */
} tracing;

/* Starts to trace the program. Returns 0 or an errno. */
int stops_seize(tracing *self, pid_t program);

/* Deals with one stop or end of this thread, or of any if it is 0. False if there was none. */
bool stops_serve(tracing *self, pid_t tid);

#endif
