/* Looks at threads by the wall clock, and turns the stops of those that work into samples. A
 * sleeping thread is never disturbed. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_SAMPLER_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_SAMPLER_H

#include "collect/engine.h"
#include "collect/engines/ptrace/tracees.h"

typedef struct {
    const engine_options *options;
    event_ring *ring;
    uint64_t random_state;
} sampler;

/* For a thread that is new, or has a new program. */
void sampler_start(sampler *self, tracee *thread);

/* Reads a thread's times and status, and tells the recorder what has changed. */
void sampler_account(sampler *self, tracee *thread, bool is_vital);

/* The look that was due at this time. Returns whether the thread is at work. */
bool sampler_look(sampler *self, tracee *thread, uint64_t due_ns);

/* At the stop that a look has asked for. */
void sampler_take(sampler *self, tracee *thread, const registers *state, thread_place place);

/* At a stop from which the thread goes on with this signal. */
void sampler_note_signal(tracee *thread, int signal);

/* At the end of a call during which we did not interrupt. Its time is the kernel's. */
void sampler_excuse_call(tracee *thread);

/* For a thread that was stopped in a call: a time by which that had begun. */
uint64_t sampler_date_call(tracee *thread, bool is_interrupt);

#endif
