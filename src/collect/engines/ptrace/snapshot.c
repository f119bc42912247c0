#include "collect/engines/ptrace/snapshot.h"

#include <string.h>

#include "collect/engines/ptrace/request.h"
#include "collect/stacks/live_memory.h"

enum {
    WORD = 8,
    WHOLE_STACK_LIMIT = 512 << 10,
    /* A larger stack, or a foreign one, gets what the perf engine gives: its innermost part and the
     * chain of frame pointers. */
    PARTIAL_COPY = 32 << 10,
    FRAME_POINTER_COPY = 512,
    CHAIN_LIMIT = 126,
};

static bool copies_whole(const snapshot_options *options, const registers *state)
{
    return options->mode == STACKS_DWARF &&
           options->stack_top - registers_sp(state) <= WHOLE_STACK_LIMIT;
}

static size_t copy_size(const snapshot_options *options, const registers *state)
{
    if (options->mode == STACKS_OFF || state->is_32_bit) {
        return 0;
    }
    if (copies_whole(options, state)) {
        return options->stack_top - registers_sp(state);
    }
    return options->mode == STACKS_FP ? FRAME_POINTER_COPY : PARTIAL_COPY;
}

size_t snapshot_room(const snapshot_options *options, const registers *state)
{
    return sizeof(unwind_frame) + copy_size(options, state) + (size_t)CHAIN_LIMIT * WORD;
}

/* Returns the bytes written. */
static size_t walk_chain(pid_t tid, process_address at, uint8_t *chain)
{
    live_memory blocks;
    unwind_memory memory = live_memory_start(&blocks, tid);
    size_t count = 0;
    for (uint64_t next = 0, caller = 0;
         count < CHAIN_LIMIT && memory.read(memory.context, at, &next) &&
         memory.read(memory.context, at + WORD, &caller);
         at = next) {
        caller = registers_strip(caller);
        memcpy(chain + count++ * WORD, &caller, WORD);
    }
    return count * WORD;
}

size_t snapshot_take(const snapshot_options *options, const registers *state, uint8_t *room,
                     sample_event *sample)
{
    unwind_frame *frame = (unwind_frame *)(void *)room;
    uint8_t *stack = room + sizeof *frame;
    size_t size = copy_size(options, state);
    registers_fill_frame(state, frame);
    frame->vector_granules = options->vector_granules;
    *sample = (sample_event){
        .frame = frame,
        .is_32_bit = state->is_32_bit,
        .stack_address = registers_sp(state),
        .stack = stack,
        .stack_size = size ? request_read(state->tid, registers_sp(state), stack, size) : 0,
    };
    if (size && !copies_whole(options, state)) {
        uint8_t *chain = stack + sample->stack_size;
        process_address first = frame->values[unwind_frame_register(ISA_NATIVE)];
        sample->chain = bytes_reader(chain, walk_chain(state->tid, first, chain));
    }
    return sizeof *frame + sample->stack_size + sample->chain.left;
}
