#include "collect/engines/ptrace/sampler.h"

#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "collect/engines/ptrace/snapshot.h"

enum {
    /* The pause between looks at a sleeper is this part of its sleep so far, up to a limit. */
    SLEEP_DIVISOR = 64,
    LONGEST_PAUSE_NS = 16 * NS_PER_MS,
    /* A thread that stops this soon after the look was due has not waited for others. */
    PROMPT_NS = 400 * 1000,
    /* More than it takes to wake up and stop, or to stop and go on. */
    STOP_NS = 100 * 1000,
};

void sampler_start(sampler *self, tracee *thread)
{
    thread->share = pace_start(self->options->period_ns, random_fraction(&self->random_state),
                               clock_now_ns(CLOCK_MONOTONIC));
    pace_excuse(&thread->share, thread->times.cpu_ns);
}

static void tell_usage(sampler *self, tracee *thread, bool is_vital)
{
    event usage = tracee_event(thread, EVENT_USAGE);
    usage.usage.cpu_ns = thread->times.cpu_ns;
    usage.usage.waited_ns = thread->times.waited_ns - thread->told_waited_ns;
    if (event_ring_add(self->ring, &usage, is_vital)) {
        thread->told_waited_ns = thread->times.waited_ns;
    }
}

static void read_status(sampler *self, tracee *thread)
{
    thread_status before = thread->status;
    vitals_read_status(&thread->files, thread->tid, &thread->status);
    thread->process->maps.has_faulted |= thread->status.faults != before.faults;
    if (strcmp(thread->status.name, before.name) != 0) {
        event renamed = tracee_event(thread, EVENT_RENAME);
        renamed.name = thread->status.name;
        if (!event_ring_add(self->ring, &renamed, false)) {
            thread->status.name[0] = '\0';
        }
    }
}

void sampler_account(sampler *self, tracee *thread, bool is_vital)
{
    read_status(self, thread);
    vitals_read_times(&thread->files, thread->tid, &thread->times);
    tell_usage(self, thread, is_vital);
}

static bool has_slept_on(tracee *thread)
{
    thread_times now = thread->times;
    if (thread->asleep_since_ns) {
        vitals_read_times(&thread->files, thread->tid, &now);
    }
    return thread->asleep_since_ns && now.turns == thread->times.turns &&
           now.cpu_ns == thread->times.cpu_ns;
}

bool sampler_look(sampler *self, tracee *thread, uint64_t due_ns)
{
    if (due_ns < thread->next_look_ns) {
        return false;
    }
    if (!has_slept_on(thread)) {
        sampler_account(self, thread, false);
        thread->asleep_since_ns = thread->status.state == 'R' ? 0 : clock_now_ns(CLOCK_MONOTONIC);
    }
    if (thread->asleep_since_ns) {
        uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
        uint64_t pause_ns = (now_ns - thread->asleep_since_ns) / SLEEP_DIVISOR;
        thread->next_look_ns = due_ns + (pause_ns < LONGEST_PAUSE_NS ? pause_ns : LONGEST_PAUSE_NS);
        pace_rest(&thread->share, now_ns);
    }
    return !thread->asleep_since_ns;
}

static ring_entry *take_snapshot(sampler *self, const tracee *thread, const registers *state,
                                 size_t *size)
{
    snapshot_options options = {self->options->stacks,
                                (uint8_t)(self->options->node->sve_bits / 64), thread->stack_top};
    ring_entry *entry = event_ring_reserve(self->ring, snapshot_room(&options, state), false);
    if (entry) {
        entry->what = tracee_event(thread, EVENT_SAMPLE);
        *size = snapshot_take(&options, state, entry->payload, &entry->what.sample);
    }
    return entry;
}

static void add_samples(sampler *self, tracee *thread, const registers *state, uint32_t count)
{
    traced_process *process = thread->process;
    size_t size = 0;
    ring_entry *entry = take_snapshot(self, thread, state, &size);
    /* The mappings must come first in the ring, so the sample is taken again after them. */
    if (entry && process_maps_are_stale(&process->maps, thread->tid, &entry->what.sample)) {
        process_maps_read(&process->maps, process->pid, thread->tid, self->ring);
        entry = take_snapshot(self, thread, state, &size);
    }
    if (entry) {
        entry->repeats = count;
        event_ring_commit(self->ring, entry, size);
    } else {
        event_ring_count_losses(self->ring, count);
    }
}

/* Whether it has been neither on a CPU nor waiting for one, at some time since its last stop. */
static bool has_slept(const tracee *thread, uint64_t now_ns)
{
    uint64_t ready_ns = thread->times.cpu_ns - thread->stop_times.cpu_ns + thread->times.waited_ns -
                        thread->stop_times.waited_ns;
    return now_ns - thread->stopped_ns > ready_ns + STOP_NS;
}

/* A thread with no CPU is found where it lost that. If an interrupt took it, the place is as random
 * as a sample's. But a call that gives the CPU up would get far more than its share. */
static bool is_telling(const tracee *thread, const registers *state, thread_place place,
                       uint64_t now_ns)
{
    if (place == IN_OWN_CODE || place == AFTER_FAULT) {
        return true;
    }
    call_habit habit = calls_habit(registers_call(state).number);
    return habit == CALL_WORKS || (habit == CALL_MAY_SLEEP && !has_slept(thread, now_ns));
}

void sampler_take(sampler *self, tracee *thread, const registers *state, thread_place place)
{
    uint64_t turns = thread->times.turns;
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    vitals_read_times(&thread->files, thread->tid, &thread->times);
    /* On our own CPU it is we who have pushed it off. */
    bool had_cpu = thread->times.turns == turns || now_ns - thread->look_due_ns < PROMPT_NS;
    if (had_cpu || is_telling(thread, state, place, now_ns)) {
        pace_share share = pace_take(&thread->share, thread->times.cpu_ns, now_ns, had_cpu);
        /* As for an ordinary user of perf_event, the kernel's time gets no samples. */
        if (share.samples && place == IN_OWN_CODE) {
            add_samples(self, thread, state, share.samples);
            event_ring_count_losses(self->ring, share.lost);
        }
    }
    thread->stop_times = thread->times;
    thread->stopped_ns = now_ns;
}

void sampler_excuse_call(tracee *thread)
{
    vitals_read_times(&thread->files, thread->tid, &thread->times);
    pace_excuse(&thread->share, thread->times.cpu_ns - thread->stop_times.cpu_ns);
    thread->stop_times = thread->times;
    thread->stopped_ns = clock_now_ns(CLOCK_MONOTONIC);
    thread->asleep_since_ns = 0;
}

uint64_t sampler_date_call(tracee *thread)
{
    thread_times before = thread->times;
    vitals_read_times(&thread->files, thread->tid, &thread->times);
    thread->stop_times = thread->times;
    thread->stopped_ns = clock_now_ns(CLOCK_MONOTONIC);
    /* It is the sleep that we saw if the thread has run only to get from there to this stop. */
    bool is_same_call = thread->asleep_since_ns && thread->times.turns <= before.turns + 1 &&
                        thread->times.cpu_ns - before.cpu_ns < STOP_NS;
    uint64_t started_ns = is_same_call ? thread->asleep_since_ns : thread->stopped_ns;
    thread->asleep_since_ns = 0;
    return started_ns;
}
