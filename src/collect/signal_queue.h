/* Decides which of the signals that we and the witness got have not reached the program.
 * Each waits a while for its twin, since a batch system signals one process after another. */
#ifndef LOOPSCOPE_COLLECT_SIGNAL_QUEUE_H
#define LOOPSCOPE_COLLECT_SIGNAL_QUEUE_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

enum { SIGNAL_GRACE_MS = 100 };

typedef struct {
    int number;   /* below NSIG */
    bool is_ours; /* or else the witness's */
    bool is_from_program;
    bool is_from_terminal;
    uint64_t time_ns;
    bool has_twin; /* both got it; the queue sets this, and then also `is_ours` */
} queued_signal;

/* All zeros is an empty queue. */
typedef struct {
    ARRAY(queued_signal) waiting;
    uint64_t last_due_ns[2][NSIG]; /* by `is_ours` and number */
} signal_queue;

bool signal_is_stop(int number);

void signal_queue_add(signal_queue *self, queued_signal arrived);

/* When the oldest can be taken: 0 if it has its twin, and UINT64_MAX if there is none. */
uint64_t signal_queue_due_ns(const signal_queue *self);

/* Removes the oldest, if it is due. */
bool signal_queue_take(signal_queue *self, uint64_t now_ns, queued_signal *taken);

void signal_queue_free(signal_queue *self);

#endif
