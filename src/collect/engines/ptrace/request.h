/* ptrace() with numbers for its arguments, and the memory of a stopped thread. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_REQUEST_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_REQUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/types.h>

#include "base/address.h"

/* Negative on failure, which as a rule means that the thread has been killed. */
long request_make(int request, pid_t tid, uint64_t address, uint64_t data);

/* The number of bytes read, which stops short at memory that is not there. */
size_t request_read(pid_t tid, process_address address, void *bytes, size_t size);

#endif
