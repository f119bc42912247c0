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

/* False if its id now stands for another thread, which is in an exec and has ended this one. */
static bool read_status(sampler *self, tracee *thread)
{
    thread_status before = thread->status;
    vitals_read_status(&thread->files, thread->tid, &thread->status);
    if (thread->status.thread_count == 1 && thread->process->thread_count > 1) {
        thread->status = before;
        thread->status.state = 'Z';
        return false;
    }
    thread->process->maps.has_faulted |= thread->status.faults != before.faults;
    if (strcmp(thread->status.name, before.name) != 0) {
        event renamed = tracee_event(thread, EVENT_RENAME);
        renamed.name = thread->status.name;
        if (!event_ring_add(self->ring, &renamed, false)) {
            thread->status.name[0] = '\0';
        }
    }
    return true;
}

void sampler_account(sampler *self, tracee *thread, bool is_vital)
{
    if (!read_status(self, thread)) {
        return;
    }
    thread_times now = thread->times;
    vitals_read_times(&thread->files, thread->tid, &now);
    if (is_vital || thread->process->thread_count == 1 || vitals_can_follow(&thread->times, &now)) {
        thread->times = now;
        tell_usage(self, thread, is_vital);
    } else {
        /* An exec may just have taken its id. If so, the next status will show it. */
        thread->times.read_ns = 0;
    }
}

static bool has_slept_on(tracee *thread)
{
    thread_times now = thread->times;
    vitals_read_times(&thread->files, thread->tid, &now);
    bool is_same = now.turns == thread->times.turns && now.cpu_ns == thread->times.cpu_ns;
    thread->times.read_ns = is_same ? now.read_ns : thread->times.read_ns;
    return is_same;
}

bool sampler_look(sampler *self, tracee *thread, uint64_t due_ns)
{
    if (due_ns < thread->next_look_ns) {
        return false;
    }
    if (!thread->is_asleep || !has_slept_on(thread)) {
        sampler_account(self, thread, false);
        thread->is_asleep = thread->status.state != 'R';
        if (thread->status.state == 'S') {
            thread->asleep_since_ns = clock_now_ns(CLOCK_MONOTONIC);
            thread->sleep_times = thread->times;
        }
    } else if (thread->asleep_since_ns && thread->asleep_since_ns < due_ns) {
        uint64_t pause_ns = (due_ns - thread->asleep_since_ns) / SLEEP_DIVISOR;
        thread->next_look_ns = due_ns + (pause_ns < LONGEST_PAUSE_NS ? pause_ns : LONGEST_PAUSE_NS);
    }
    /* One that waits for us to let it go on is not resting. */
    if (thread->is_asleep && thread->status.state != 't') {
        pace_rest(&thread->share, clock_now_ns(CLOCK_MONOTONIC));
    }
    return !thread->is_asleep;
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

/* Each signal takes the CPU from a thread, which we then find at its handler's first instruction.
 */
static bool is_entering_handler(const tracee *thread, const registers *state)
{
    system_call call;
    return thread->given_signal && thread->times.cpu_ns - thread->signal_times.cpu_ns < STOP_NS &&
           registers_read_arguments(state, &call) &&
           call.arguments[0] == (uint64_t)thread->given_signal;
}

static void note_stop(tracee *thread)
{
    thread->stop_times = thread->times;
    thread->stopped_ns = clock_now_ns(CLOCK_MONOTONIC);
    thread->is_asleep = false;
    thread->next_look_ns = 0;
}

/* By us, from our own CPU, at the moment of the look. If we came late, it may have chosen when. */
static bool was_pushed_off(const tracee *thread, uint64_t now_ns)
{
    uint64_t since_ns = now_ns - thread->latest_look.due_ns;
    return thread->latest_look.late_ns < STOP_NS && since_ns < PROMPT_NS &&
           thread->times.waited_ns - thread->look_times.waited_ns <= since_ns;
}

void sampler_take(sampler *self, tracee *thread, const registers *state, thread_place place)
{
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    vitals_read_times(&thread->files, thread->tid, &thread->times);
    bool had_cpu =
        thread->times.turns == thread->look_times.turns || was_pushed_off(thread, now_ns);
    if (!is_entering_handler(thread, state) &&
        (had_cpu || is_telling(thread, state, place, now_ns))) {
        pace_share share = pace_take(&thread->share, thread->times.cpu_ns, now_ns, had_cpu);
        /* As for an ordinary user of perf_event, the kernel's time gets no samples. */
        if (share.samples && place == IN_OWN_CODE) {
            add_samples(self, thread, state, share.samples);
            event_ring_count_losses(self->ring, share.lost);
        }
    }
    note_stop(thread);
}

void sampler_note_signal(tracee *thread, int signal)
{
    thread->given_signal = signal;
    vitals_read_times(&thread->files, thread->tid, &thread->signal_times);
}

void sampler_excuse_call(tracee *thread)
{
    vitals_read_times(&thread->files, thread->tid, &thread->times);
    pace_excuse(&thread->share, thread->times.cpu_ns - thread->stop_times.cpu_ns);
    note_stop(thread);
}

uint64_t sampler_date_call(tracee *thread, bool is_interrupt)
{
    vitals_read_times(&thread->files, thread->tid, &thread->times);
    note_stop(thread);
    /* It is the sleep that we saw if the thread has run only to get from there to this stop. */
    if (thread->times.turns > thread->sleep_times.turns + 1 ||
        thread->times.cpu_ns - thread->sleep_times.cpu_ns > STOP_NS) {
        thread->asleep_since_ns = 0;
    }
    /* We interrupt no sleeper. But a signal may have woken it, and then shows at the next stop. */
    thread->sleep_times = thread->times;
    return thread->asleep_since_ns && !is_interrupt ? thread->asleep_since_ns : thread->stopped_ns;
}
