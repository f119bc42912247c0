/* Hides from one thread the stops that it would not have had untraced. A call that such a stop cut
 * short is made again, or carried on, and ends with the result and at the time that it would have.
 * We watch it to its end, and do not interrupt it again, so that a long one makes progress. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_REPAIR_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_REPAIR_H

#include "collect/engines/ptrace/calls.h"

typedef enum {
    REPAIR_NONE,
    REPAIR_BY_KERNEL, /* it makes the call again, and we only watch */
    REPAIR_REWOUND,   /* the thread makes the call, or its rest, with registers that we set */
    REPAIR_CUT_AGAIN, /* it has its own registers back, and stops before it gets to use them */
} repair_stage;

/* All zeros is a thread in no need of repair. */
typedef struct {
    repair_stage stage;
    bool is_inside; /* between the stops at the entry and the exit of a call */
    /* The latest call whose entry we saw. With RESULT_REPLACES_ARGUMENT we see all. */
    system_call entered;
    uint64_t entered_ns;
    registers cut; /* as they were after the call */
    system_call call;
    uint64_t done; /* bytes */
    uint64_t started_ns;
    call_timeout timeout;
    unsigned futile_attempts;
    /* For this many more calls, the one that `cut` describes has ended rightly and is left alone.
     */
    unsigned final_for;
    unsigned wary_for; /* this many more calls are watched, in case an ignored signal cuts one */
} repair;

/* At an interrupt, or a signal that the program ignores. Should the thread be in a call, that began
 * no later than `started_ns`. */
void repair_at_needless_stop(repair *self, const registers *state, thread_place place,
                             uint64_t started_ns);

/* At a signal that has an effect, or a stop of the whole process: these rightly end a call. */
void repair_at_true_stop(repair *self, const registers *state, thread_place place);

/* After an ignored signal. The next may wake this thread and then be taken by another, which leaves
 * this one no stop but that at the exit of its call. */
void repair_expect_signals(repair *self, const registers *state);

/* At the stop within a successful exec. */
void repair_at_exec(repair *self);

/* Whether a needless and a true stop can differ, since it takes time to find out which a signal is.
 */
bool repair_may_be_needed(const repair *self, const registers *state, thread_place place);

/* At the entry or the exit of a call. Returns whether the thread must be interrupted at once. */
bool repair_at_call_stop(repair *self, const registers *state);

/* Whether the thread is to be resumed with stops at calls. */
bool repair_is_watching(const repair *self);

/* When the call must be interrupted, to end it in time; or UINT64_MAX. */
uint64_t repair_deadline_ns(const repair *self);

/* Whether the thread would get a wrong result if we let go of it now. */
bool repair_needs_us(const repair *self);

#endif
