/* The sample of a stopped thread: its registers, and as much of its stack as it is worth holding
 * the thread for. That is all of it as a rule, which makes its callers exact. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_SNAPSHOT_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_SNAPSHOT_H

#include "collect/engines/ptrace/registers.h"
#include "collect/event.h"
#include "collect/sampling.h"

typedef struct {
    stacks_mode mode;
    uint8_t vector_granules;
    process_address stack_top; /* of the stack that the thread was born with */
} snapshot_options;

/* The most that snapshot_take() writes. */
size_t snapshot_room(const snapshot_options *options, const registers *state);

/* Fills `sample`, which points into `room`. Returns the bytes used there. */
size_t snapshot_take(const snapshot_options *options, const registers *state, uint8_t *room,
                     sample_event *sample);

#endif
