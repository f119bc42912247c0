#include "collect/signal_queue.h"

#include <string.h>

#include "base/clock.h"

bool signal_is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* The kernel merges copies of these, so one receiver may have got fewer than the other. */
static bool may_merge(int number)
{
    return number <= SIGSYS;
}

static uint64_t end_of_grace(const queued_signal *entry)
{
    return entry->time_ns + SIGNAL_GRACE_MS * NS_PER_MS;
}

/* As in the kernel, a request to continue and one to stop each cancel the other. The witness
 * is heard later than we are, so it cancels only its own. */
static void cancel_opposites(signal_queue *self, const queued_signal *arrived)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->waiting.count; i++) {
        queued_signal other = self->waiting.items[i];
        bool is_opposite =
            arrived->number == SIGCONT ? signal_is_stop(other.number) : other.number == SIGCONT;
        if (!is_opposite || (other.is_ours && !arrived->is_ours)) {
            self->waiting.items[kept++] = other;
        }
    }
    self->waiting.count = kept;
}

static bool join_twin(signal_queue *self, const queued_signal *arrived)
{
    bool has_joined = false;
    for (size_t i = 0; i < self->waiting.count; i++) {
        queued_signal *entry = &self->waiting.items[i];
        if (entry->number != arrived->number || entry->has_twin ||
            entry->is_ours == arrived->is_ours) {
            continue;
        }
        if (arrived->is_ours) {
            *entry = *arrived;
        }
        has_joined = entry->has_twin = true;
        if (!may_merge(arrived->number)) {
            break;
        }
    }
    return has_joined;
}

void signal_queue_add(signal_queue *self, queued_signal arrived)
{
    int number = arrived.number;
    bool is_job_control = number == SIGCONT || signal_is_stop(number);
    if (is_job_control) {
        cancel_opposites(self, &arrived);
    }
    self->last_due_ns[arrived.is_ours][number] = end_of_grace(&arrived);
    /* One SIGCONT too many does nothing, while one too few leaves the program stopped. */
    bool twin_was_merged = may_merge(number) && !is_job_control &&
                           arrived.time_ns < self->last_due_ns[!arrived.is_ours][number];
    if (!join_twin(self, &arrived) && !twin_was_merged) {
        ARRAY_PUSH(&self->waiting, arrived);
    }
}

uint64_t signal_queue_due_ns(const signal_queue *self)
{
    if (self->waiting.count == 0) {
        return UINT64_MAX;
    }
    return self->waiting.items[0].has_twin ? 0 : end_of_grace(&self->waiting.items[0]);
}

bool signal_queue_take(signal_queue *self, uint64_t now_ns, queued_signal *taken)
{
    if (self->waiting.count == 0 || now_ns < signal_queue_due_ns(self)) {
        return false;
    }
    *taken = self->waiting.items[0];
    self->waiting.count--;
    memmove(self->waiting.items, self->waiting.items + 1, self->waiting.count * sizeof *taken);
    return true;
}

void signal_queue_free(signal_queue *self)
{
    ARRAY_FREE(&self->waiting);
}
