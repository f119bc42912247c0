#include "collect/engines/ptrace/stops.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "collect/engines/ptrace/exemption.h"
#include "collect/engines/ptrace/request.h"
#include "machine/proc.h"

enum {
    CALL_STOP = SIGTRAP | 0x80,
    WARNED_PROGRAM_LIMIT = 8,
    SHORT_STREAK = 4,
    /* A new thread pops its function and argument, and then makes its first call. */
    STACK_TOP_MARGIN = 64,
};

int stops_seize(tracing *self, pid_t program)
{
    if (request_make(PTRACE_SEIZE, program, 0,
                     PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                         PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC) != 0) {
        return errno;
    }
    tracees_add(&self->table, program, program, 0);
    return 0;
}

/* The news stays for the next to ask: if we are killed now, the thread still gets its signal. */
static bool peek(pid_t tid, siginfo_t *news)
{
    *news = (siginfo_t){0};
    return waitid(tid ? P_PID : P_ALL, (id_t)tid, news,
                  WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) == 0;
}

static void consume(pid_t tid, int kind)
{
    waitid(P_PID, (id_t)tid, &(siginfo_t){0}, kind | WNOHANG | __WALL);
}

static pid_t event_message(pid_t tid)
{
    unsigned long message = 0;
    request_make(PTRACE_GETEVENTMSG, tid, 0, (uintptr_t)&message);
    return (pid_t)message;
}

/* We may hear of a new thread from its maker or from itself, in either order. */
static tracee *adopt(tracing *self, pid_t tid)
{
    pid_t pid = (pid_t)proc_number(tid, "status", "Tgid", 10);
    pid = pid ? pid : tid;
    pid_t parent = pid == tid ? proc_parent(tid) : pid;
    tracee *thread = tracees_add(&self->table, tid, pid, parent);
    sampler_start(&self->sampling, thread);
    event born = tracee_event(thread, EVENT_FORK);
    born.parent.pid = born.parent.tid = parent;
    event_ring_add(self->sampling.ring, &born, true);
    return thread;
}

static void on_birth(tracing *self, const tracee *maker)
{
    pid_t tid = event_message(maker->tid);
    siginfo_t news;
    /* It may have come and gone already. */
    if (tid && !tracees_find(&self->table, tid) && peek(tid, &news)) {
        adopt(self, tid);
    }
}

static void forget(tracing *self, tracee *thread)
{
    if (self->has_launched) {
        event ended = tracee_event(thread, EVENT_EXIT);
        event_ring_add(self->sampling.ring, &ended, true);
    }
    tracees_remove(&self->table, thread);
}

static void on_end(tracing *self, tracee *thread)
{
    pid_t tid = thread->tid;
    if (self->has_launched) {
        sampler_account(&self->sampling, thread, true);
    }
    forget(self, thread);
    consume(tid, WEXITED);
}

static void resume(tracing *self, tracee *thread, int signal)
{
    uint64_t deadline_ns = repair_deadline_ns(&thread->mending);
    if (deadline_ns < self->next_deadline_ns) {
        self->next_deadline_ns = deadline_ns;
    }
    /* Any stop uses up an interrupt, which may yet have cut a call short. */
    if (thread->is_interrupted) {
        tracee_interrupt(thread);
    }
    request_make(repair_is_watching(&thread->mending) ? PTRACE_SYSCALL : PTRACE_CONT, thread->tid,
                 0, (uint64_t)signal);
}

static void let_go(tracing *self, tracee *thread, const char *reason)
{
    const char *name = thread->status.name;
    if (self->exempted.count < WARNED_PROGRAM_LIMIT && !text_list_contains(&self->exempted, name)) {
        text_list_add(&self->exempted, name);
        char *message =
            text_format("%s %s. It and all that it starts run with no samples", name, reason);
        event_ring_add(self->sampling.ring, &(event){EVENT_NOTE, .note = {"not-traced", message}},
                       true);
        free(message);
    }
    request_make(PTRACE_DETACH, thread->tid, 0, 0);
    forget(self, thread);
}

/* A later thread that execs takes the place of the first, whose end is never reported. */
static tracee *find_successor(tracing *self, tracee *first)
{
    pid_t pid = first->tid;
    tracee *thread = tracees_find(&self->table, event_message(pid));
    if (!thread || thread == first) {
        return first;
    }
    forget(self, first);
    tracees_renumber(&self->table, thread, pid);
    return thread;
}

static void on_exec(tracing *self, tracee *first)
{
    consume(first->tid, WSTOPPED); /* until then the kernel refuses requests under a new id */
    tracee *thread = find_successor(self, first);
    vitals_read_status(&thread->files, thread->tid, &thread->status);
    event started = tracee_event(thread, EVENT_EXEC);
    started.name = thread->status.name;
    event_ring_add(self->sampling.ring, &started, true);
    self->has_launched = true;
    sampler_account(&self->sampling, thread, true);
    sampler_start(&self->sampling, thread);
    process_maps_free(&thread->process->maps);
    process_maps_read(&thread->process->maps, thread->tid, thread->tid, self->sampling.ring);
    repair_at_exec(&thread->mending);

    registers state;
    const char *reason = NULL;
    if (registers_read(thread->tid, &state)) {
        thread->stack_top = registers_sp(&state) + STACK_TOP_MARGIN;
        reason = exemption_find(&state);
    }
    if (reason) {
        let_go(self, thread, reason);
    } else {
        resume(self, thread, 0);
    }
}

static bool is_ignored(pid_t tid, int signal)
{
    unsigned long bit = 1UL << (signal - 1);
    bool is_idle_by_default =
        signal == SIGCHLD || signal == SIGCONT || signal == SIGURG || signal == SIGWINCH;
    return is_idle_by_default ? !((unsigned long)proc_number(tid, "status", "SigCgt", 16) & bit)
                              : (unsigned long)proc_number(tid, "status", "SigIgn", 16) & bit;
}

static void on_needless_stop(tracee *thread, const registers *state, thread_place place,
                             bool is_interrupt)
{
    bool is_in_call =
        place == BEFORE_REPEATED_CALL || repair_may_be_needed(&thread->mending, state, place);
    if (is_in_call) {
        repair_at_needless_stop(&thread->mending, state, place,
                                sampler_date_call(thread, is_interrupt));
    }
}

/* The kernel drops a signal that is ignored, but not for a traced thread, which it wakes. */
static void on_signal(tracee *thread, const registers *state, int signal)
{
    thread_place place = registers_place(state);
    if (repair_may_be_needed(&thread->mending, state, place) && is_ignored(thread->tid, signal)) {
        on_needless_stop(thread, state, place, false);
        if (thread->process->thread_count > 1) {
            repair_expect_signals(&thread->mending, state);
        }
    } else {
        repair_at_true_stop(&thread->mending, state, place);
    }
}

static void on_first_stop(tracing *self, tracee *thread, const registers *state)
{
    process_address pointer = registers_sp(state);
    thread->stack_top = thread->tid == thread->process->pid
                            ? tracees_stack_top(&self->table, proc_parent(thread->tid), pointer)
                            : 0;
    thread->stack_top = thread->stack_top ? thread->stack_top : pointer + STACK_TOP_MARGIN;
}

/* A thread's first stop, an interrupt, or the notice that its process was sent SIGCONT. */
static void on_trap(tracing *self, tracee *thread, const registers *state)
{
    thread_place place = registers_place(state);
    if (!thread->stack_top) {
        on_first_stop(self, thread, state);
    } else if (thread->latest_look.due_ns) {
        sampler_take(&self->sampling, thread, state, place);
    }
    on_needless_stop(thread, state, place, thread->is_interrupted);
    thread->latest_look = (look_time){0};
    thread->is_interrupted = false;
}

static void on_call_stop(tracee *thread, const registers *state)
{
    if (thread->mending.is_inside && thread->mending.stage != REPAIR_NONE) {
        sampler_excuse_call(thread);
    }
    thread->is_interrupted |= repair_at_call_stop(&thread->mending, state);
}

static void on_group_stop(tracee *thread, const registers *state)
{
    repair_at_true_stop(&thread->mending, state, registers_place(state));
    thread->is_interrupted = false;
    thread->latest_look = (look_time){0};
    request_make(PTRACE_LISTEN, thread->tid, 0, 0);
}

static void on_stop(tracing *self, tracee *thread, int signal, int cause)
{
    registers state;
    if (cause == PTRACE_EVENT_EXEC) {
        on_exec(self, thread);
    } else if (cause && cause != PTRACE_EVENT_STOP) {
        on_birth(self, thread);
        resume(self, thread, 0);
    } else if (!registers_read(thread->tid, &state)) {
        resume(self, thread, cause || signal == CALL_STOP ? 0 : signal);
    } else if (cause && signal != SIGTRAP) {
        on_group_stop(thread, &state);
    } else if (cause) {
        on_trap(self, thread, &state);
        resume(self, thread, 0);
    } else if (signal == CALL_STOP) {
        on_call_stop(thread, &state);
        resume(self, thread, 0);
    } else {
        on_signal(thread, &state, signal);
        sampler_note_signal(thread, signal);
        resume(self, thread, signal);
    }
}

static bool has_news(pid_t tid, siginfo_t *news)
{
    return peek(tid, news) && news->si_pid;
}

/* The kernel tells of the newest thread first. A few that stop all the time would keep the others
 * waiting for ever, so while there is no end of stops we also ask after each thread in turn. */
static bool find_any_news(tracing *self, siginfo_t *news)
{
    size_t count = self->table.threads.count;
    bool is_found = (self->streak >= SHORT_STREAK && count &&
                     has_news(self->table.threads.items[self->streak % count]->tid, news)) ||
                    has_news(0, news);
    self->streak = is_found ? self->streak + 1 : 0;
    return is_found;
}

bool stops_serve(tracing *self, pid_t tid)
{
    siginfo_t news;
    if (!(tid ? has_news(tid, &news) : find_any_news(self, &news))) {
        return false;
    }
    tracee *thread = tracees_find(&self->table, news.si_pid);
    thread = thread ? thread : adopt(self, news.si_pid);
    if (news.si_code == CLD_TRAPPED || news.si_code == CLD_STOPPED) {
        on_stop(self, thread, news.si_status & UINT8_MAX, news.si_status >> 8);
    } else {
        on_end(self, thread);
    }
    return true;
}
