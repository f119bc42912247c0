#include "collect/stacks/live_memory.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

static bool fetch(live_memory *memory, size_t index, process_address start)
{
    struct iovec ours = {memory->blocks[index], LIVE_BLOCK_SIZE};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process */
    struct iovec theirs = {(void *)start, LIVE_BLOCK_SIZE};
    ssize_t size = process_vm_readv(memory->tid, &ours, 1, &theirs, 1, 0);
    memory->is_refused = size < 0 && (errno == EPERM || errno == EACCES || errno == ENOSYS);
    memory->starts[index] = size == LIVE_BLOCK_SIZE ? start : 0;
    return size == LIVE_BLOCK_SIZE;
}

static bool read_word(void *context, process_address address, uint64_t *word)
{
    live_memory *memory = context;
    size_t offset = address % LIVE_BLOCK_SIZE;
    process_address start = address - offset;
    size_t index = start / LIVE_BLOCK_SIZE % LIVE_BLOCK_COUNT;
    if (start == 0 || address % sizeof *word != 0 || memory->is_refused ||
        (memory->starts[index] != start && !fetch(memory, index, start))) {
        return false;
    }
    memcpy(word, memory->blocks[index] + offset, sizeof *word);
    return true;
}

unwind_memory live_memory_start(live_memory *memory, pid_t tid)
{
    memory->tid = tid;
    memory->is_refused = false;
    memset(memory->starts, 0, sizeof memory->starts);
    return (unwind_memory){read_word, memory};
}
