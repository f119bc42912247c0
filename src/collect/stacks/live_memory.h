/* Reads the memory of a running thread, which neither stops nor notices. */
#ifndef LOOPSCOPE_COLLECT_STACKS_LIVE_MEMORY_H
#define LOOPSCOPE_COLLECT_STACKS_LIVE_MEMORY_H

#include <sys/types.h>

#include "unwind/unwind.h"

enum { LIVE_BLOCK_SIZE = 2048, LIVE_BLOCK_COUNT = 16 };

typedef struct {
    pid_t tid;
    bool is_refused; /* for want of permission */
    /* A system call costs far more than the bytes, and neighbouring frames share a block. */
    process_address starts[LIVE_BLOCK_COUNT]; /* 0 for an empty block */
    uint8_t blocks[LIVE_BLOCK_COUNT][LIVE_BLOCK_SIZE];
} live_memory;

/* Forgets what was read before. The result reads through `memory`. */
unwind_memory live_memory_start(live_memory *memory, pid_t tid);

#endif
