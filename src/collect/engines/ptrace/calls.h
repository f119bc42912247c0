/* What a stop does to each system call. Most are made again by the kernel, with their deadlines.
 * Some fail with EINTR though no handler runs, and some return with a part of their data moved. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_CALLS_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_CALLS_H

#include "collect/engines/ptrace/registers.h"

/* Why a thread may be found in this call with no CPU. */
typedef enum {
    CALL_WORKS,     /* only by chance, as anywhere else */
    CALL_MAY_SLEEP, /* it may also have just woken up */
    CALL_YIELDS,    /* the call waits, or makes the scheduler think again */
} call_habit;

call_habit calls_habit(long number);

/* By the number and the result alone: false if the call has certainly run its course. */
bool calls_may_be_cut(const system_call *call);

/* The call that goes on where `call` stopped, after `done` bytes. False if nothing is left, or if
 * this call is free to stop there by itself. */
bool calls_find_rest(pid_t tid, const system_call *call, uint64_t done, system_call *rest);

typedef struct {
    uint64_t length_ns; /* 0 for none */
    int64_t result;     /* when it runs out with nothing done */
} call_timeout;

call_timeout calls_timeout(pid_t tid, const system_call *call);

#endif
