#include "collect/engines/ptrace/repair.h"

#include <errno.h>
#include <sys/syscall.h>

#include "base/clock.h"

enum {
    /* A driver may fail with EINTR for reasons of its own, every time. */
    FUTILE_ATTEMPT_LIMIT = 8,
    /* A handler that has made this many calls may have left by longjmp(). */
    HANDLER_CALL_LIMIT = 64,
    WARY_CALL_LIMIT = 64,
    KERNEL_ERRORS_FROM = 512,
};

static bool is_at_cut(const repair *self, const registers *state)
{
    return registers_pc(state) == registers_pc(&self->cut) &&
           registers_sp(state) == registers_sp(&self->cut);
}

static uint64_t deadline_ns(const repair *self)
{
    return self->timeout.length_ns ? self->started_ns + self->timeout.length_ns : UINT64_MAX;
}

/* Gives the thread its own registers, with the bytes moved so far or else with `result`. */
static void hand_back(repair *self, int64_t result)
{
    registers_set_result(&self->cut, self->done ? (int64_t)self->done : result);
    registers_write(&self->cut);
}

static void conclude(repair *self, int64_t result)
{
    hand_back(self, result);
    self->stage = REPAIR_NONE;
    self->final_for = self->done || result == -EINTR;
}

static bool is_overdue(const repair *self)
{
    return clock_now_ns(CLOCK_MONOTONIC) >= deadline_ns(self);
}

static void rewind_to(repair *self, const system_call *rest)
{
    if (is_overdue(self)) {
        conclude(self, self->timeout.result);
        return;
    }
    registers rewound = self->cut;
    registers_rewind(&rewound, rest);
    registers_write(&rewound);
    self->stage = REPAIR_REWOUND;
}

static void begin(repair *self, const registers *state, uint64_t started_ns)
{
    system_call call = registers_call(state);
    if (!calls_may_be_cut(&call) || (self->final_for && is_at_cut(self, state)) ||
        !registers_read_arguments(state, &call)) {
        return;
    }
    if (RESULT_REPLACES_ARGUMENT) {
        call.arguments[0] = self->entered.arguments[0];
    }
    if (RESULT_REPLACES_ARGUMENT || self->wary_for) {
        started_ns = self->entered_ns;
    }
    uint64_t done = call.result > 0 ? (uint64_t)call.result : 0;
    system_call rest;
    if ((!RESULT_REPLACES_ARGUMENT || call.number == self->entered.number) &&
        calls_find_rest(state->tid, &call, done, &rest)) {
        *self = (repair){.cut = *state,
                         .call = call,
                         .done = done,
                         .started_ns = started_ns,
                         .timeout = calls_timeout(state->tid, &call),
                         .wary_for = self->wary_for ? WARY_CALL_LIMIT : 0};
        rewind_to(self, &rest);
    }
}

void repair_at_needless_stop(repair *self, const registers *state, thread_place place,
                             uint64_t started_ns)
{
    system_call rest;
    if (self->stage == REPAIR_REWOUND) {
        /* A signal has come to light, which explains the cut and may date the call. */
        self->futile_attempts = 0;
        self->started_ns = started_ns < self->started_ns ? started_ns : self->started_ns;
    } else if (self->stage == REPAIR_CUT_AGAIN) {
        self->futile_attempts += !self->wary_for;
        if (self->futile_attempts <= FUTILE_ATTEMPT_LIMIT &&
            calls_find_rest(state->tid, &self->call, self->done, &rest)) {
            rewind_to(self, &rest);
        } else {
            conclude(self, -EINTR);
        }
    } else if (place == BEFORE_REPEATED_CALL) {
        self->stage = REPAIR_BY_KERNEL;
    } else if (place == AFTER_CALL) {
        begin(self, state, started_ns);
    }
}

static bool is_ours(const repair *self)
{
    return self->stage == REPAIR_REWOUND || self->stage == REPAIR_CUT_AGAIN;
}

bool repair_may_be_needed(const repair *self, const registers *state, thread_place place)
{
    system_call call = registers_call(state);
    return is_ours(self) || (place == AFTER_CALL && calls_may_be_cut(&call));
}

void repair_at_true_stop(repair *self, const registers *state, thread_place place)
{
    if (repair_may_be_needed(self, state, place)) {
        if (is_ours(self)) {
            hand_back(self, -EINTR);
        } else {
            self->cut = *state;
        }
        self->final_for = HANDLER_CALL_LIMIT;
    }
    self->stage = REPAIR_NONE;
}

void repair_expect_signals(repair *self, const registers *state)
{
    /* A call that was overdue has been concluded, and not rewound. */
    if (self->stage == REPAIR_REWOUND || is_at_cut(self, state)) {
        self->wary_for = WARY_CALL_LIMIT;
    }
}

void repair_at_exec(repair *self)
{
    *self = (repair){.is_inside = repair_is_watching(self)};
}

static void enter_call(repair *self, const registers *state)
{
    self->entered = registers_call(state);
    self->entered_ns = clock_now_ns(CLOCK_MONOTONIC);
    registers_read_arguments(state, &self->entered);
    self->wary_for -= self->wary_for > 0;
    if (is_at_cut(self, state)) {
        self->final_for = 0;
    } else if (self->final_for) {
        bool is_return = registers_call(state).number == SYS_rt_sigreturn;
        self->final_for = is_return ? 1 : self->final_for - 1;
    }
}

static bool leave_our_call(repair *self, int64_t result)
{
    bool is_cut = result == -EINTR || (result <= -KERNEL_ERRORS_FROM && self->done);
    if (result > 0 && calls_may_be_cut(&(system_call){self->call.number, .result = result})) {
        self->done += (uint64_t)result;
        self->started_ns = clock_now_ns(CLOCK_MONOTONIC);
        self->futile_attempts = 0;
    } else if (!is_cut) {
        /* A second connect() has another word for running out of time. */
        conclude(self,
                 self->call.number == SYS_connect && result == -EALREADY ? -EINPROGRESS : result);
        return false;
    }
    hand_back(self, -EINTR);
    self->stage = REPAIR_CUT_AGAIN;
    return true;
}

bool repair_at_call_stop(repair *self, const registers *state)
{
    self->is_inside = !self->is_inside;
    if (self->is_inside) {
        enter_call(self, state);
    } else if (self->stage == REPAIR_REWOUND) {
        return leave_our_call(self, registers_call(state).result);
    } else {
        system_call call = registers_call(state);
        self->stage = REPAIR_NONE;
        return self->wary_for && calls_may_be_cut(&call);
    }
    return false;
}

bool repair_is_watching(const repair *self)
{
    return RESULT_REPLACES_ARGUMENT || self->stage != REPAIR_NONE || self->is_inside ||
           self->final_for || self->wary_for;
}

uint64_t repair_deadline_ns(const repair *self)
{
    return self->stage == REPAIR_REWOUND && self->is_inside ? deadline_ns(self) : UINT64_MAX;
}

bool repair_needs_us(const repair *self)
{
    return self->stage == REPAIR_CUT_AGAIN || (self->stage == REPAIR_REWOUND && self->done);
}
