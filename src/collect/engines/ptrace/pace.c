#include "collect/engines/ptrace/pace.h"

#include "base/clock.h"

/* A stop makes up for no more than this, lest one function's time go to the next. It covers the
 * time slices that the tracer may have to wait for on a full machine. */
enum { MEMORY_PERIODS = 4, MEMORY_MS = 24 };

pace pace_start(uint64_t period_ns, double phase, uint64_t now_ns)
{
    return (pace){(int64_t)period_ns, -(int64_t)(phase * (double)period_ns), now_ns, true};
}

void pace_rest(pace *self, uint64_t now_ns)
{
    self->ready_since_ns = now_ns;
    self->has_slept = true;
}

void pace_excuse(pace *self, uint64_t cpu_ns)
{
    self->covered_ns += (int64_t)cpu_ns;
}

pace_share pace_take(pace *self, uint64_t cpu_ns, uint64_t now_ns, bool had_cpu)
{
    int64_t period = self->period_ns;
    int64_t memory = MEMORY_MS * (int64_t)NS_PER_MS / period;
    memory = memory > MEMORY_PERIODS ? memory : MEMORY_PERIODS;
    int64_t looks = ((int64_t)(now_ns - self->ready_since_ns) + period / 2) / period;
    int64_t earned = ((int64_t)cpu_ns - self->covered_ns) / period;
    int64_t kept = earned > memory ? memory : earned < -memory ? -memory : earned;
    self->covered_ns += (earned - kept) * period;

    int64_t due = looks < earned ? looks : earned;
    pace_share share = {.lost = due > memory ? (uint64_t)(due - memory) : 0};
    if (kept > 0) {
        share.samples = (uint32_t)(looks < 1 ? 1 : looks < kept ? looks : kept);
    } else {
        share.samples = had_cpu && self->has_slept;
    }
    self->covered_ns += share.samples * period;
    self->ready_since_ns = now_ns;
    self->has_slept = false;
    return share;
}
