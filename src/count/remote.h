/* Makes a traced x86-64 thread, which is stopped at the end of a system call, act for us. */
#ifndef LOOPSCOPE_COUNT_REMOTE_H
#define LOOPSCOPE_COUNT_REMOTE_H

#include <signal.h>

#include "collect/engines/ptrace/registers.h"

/* How waitpid() reports the stop at either end of a system call. */
enum { CALL_STOP = SIGTRAP | 0x80 };

/* Whether this is x86-64. */
bool remote_is_available(void);

/* What the thread has just called, with the arguments. False in a 32-bit program, and at the start
 * of a call. */
bool remote_finished_call(const registers *state, system_call *call);

/* Makes one more call after an exec or an mmap(), and leaves the thread as it was. Returns the
 * result or minus the errno, which is ESRCH if the thread was killed. */
int64_t remote_call(const registers *state, long number,
                    const uint64_t arguments[CALL_ARGUMENT_COUNT]);

/* Works at any stop. */
bool remote_set_slab(pid_t tid, process_address slab);

/* Whether the loader has set up thread-local storage, which glibc does once it has mapped the
 * libraries that stay for good. */
bool remote_has_started_up(const registers *state);

#endif
