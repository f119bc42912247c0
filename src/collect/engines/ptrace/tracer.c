#include "collect/engines/ptrace/tracer.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "collect/engines/ptrace/stops.h"

enum {
    /* A thread on another CPU stops within this time. To sleep meanwhile would hold it longer. */
    SPIN_NS = 40 * 1000,
    /* A thread that has not stopped by then has no CPU, or is in a long call. */
    PATIENCE_NS = 150 * 1000,
    SHORTEST_SLICE_NS = 100 * 1000,
    REVIEW_S = 2,
    BUSY_PERCENT = 25,
};

typedef struct {
    tracing traced;
    int line;
    bool is_leaving;
    uint64_t next_round_ns;
    uint64_t next_review_ns; /* of our own cost */
    uint64_t reviewed_ns;
    uint64_t reviewed_cpu_ns;
} tracer;

/* From Linux 6.12 on, a task with a short slice gets a busy CPU as soon as it wakes. */
static void ask_to_be_prompt(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } wish = {sizeof wish, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
              .runtime_ns = SHORTEST_SLICE_NS};
    if (sched_getscheduler(0) == SCHED_OTHER) {
        syscall(SYS_sched_setattr, 0, &wish, 0);
    }
    prctl(PR_SET_TIMERSLACK, 1);
}

/* It must not be stopped with the job, nor keep a launcher waiting for the end of a pipe. */
static void stand_apart(int line)
{
    setpgid(0, 0);
    prctl(PR_SET_NAME, "loop-tracer");
    file_close_all_but(&line, 1);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    ask_to_be_prompt();
}

static void sleep_until(uint64_t time_ns)
{
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    uint64_t left_ns = time_ns > now_ns ? time_ns - now_ns : 0;
    sigset_t news;
    sigemptyset(&news);
    sigaddset(&news, SIGCHLD);
    sigtimedwait(&news, NULL,
                 &(struct timespec){(time_t)(left_ns / NS_PER_S), (long)(left_ns % NS_PER_S)});
}

/* One thread at a time, so that none stands still while we copy another's stack. */
static void sample(tracer *self, tracee *thread, look_time round)
{
    pid_t tid = thread->tid;
    bool is_elsewhere = (int)thread->status.cpu != sched_getcpu();
    thread->latest_look = round;
    thread->look_times = thread->times;
    tracee_interrupt(thread);
    uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
    for (uint64_t now_ns = start_ns; now_ns - start_ns < PATIENCE_NS;
         now_ns = clock_now_ns(CLOCK_MONOTONIC)) {
        if (!is_elsewhere || now_ns - start_ns > SPIN_NS) {
            sleep_until(start_ns + PATIENCE_NS);
        }
        if (stops_serve(&self->traced, is_elsewhere && now_ns - start_ns <= SPIN_NS ? tid : 0)) {
            return;
        }
    }
}

static void make_round(tracer *self, look_time round)
{
    const tracees *table = &self->traced.table;
    /* Downwards, since the last thread takes the place of one that ends. */
    for (size_t i = table->threads.count; i-- > 0;) {
        tracee *thread = i < table->threads.count ? table->threads.items[i] : NULL;
        if (!thread || !thread->stack_top) {
            continue;
        }
        bool is_working = sampler_look(&self->traced.sampling, thread, round.due_ns);
        /* A first thread that has ended before the others will never stop. */
        thread->is_interrupted &= thread->status.state != 'Z';
        if (is_working && !self->is_leaving && !thread->is_interrupted &&
            thread->mending.stage == REPAIR_NONE) {
            sample(self, thread, round);
        }
    }
}

static void end_overdue_calls(tracing *traced, uint64_t now_ns)
{
    traced->next_deadline_ns = UINT64_MAX;
    for (size_t i = 0; i < traced->table.threads.count; i++) {
        tracee *thread = traced->table.threads.items[i];
        uint64_t deadline_ns = repair_deadline_ns(&thread->mending);
        if (deadline_ns <= now_ns) {
            tracee_interrupt(thread);
        } else if (deadline_ns < traced->next_deadline_ns) {
            traced->next_deadline_ns = deadline_ns;
        }
    }
}

static void review_cost(tracer *self, uint64_t now_ns)
{
    uint64_t cpu_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t percent = 100 * (cpu_ns - self->reviewed_cpu_ns) / (now_ns - self->reviewed_ns);
    self->reviewed_cpu_ns = cpu_ns;
    self->reviewed_ns = now_ns;
    self->next_review_ns = percent < BUSY_PERCENT ? now_ns + REVIEW_S * NS_PER_S : UINT64_MAX;
    if (percent >= BUSY_PERCENT) {
        char *message = text_format("tracing took %ju%% of a CPU, and may have slowed the program. "
                                    "Lower --rate, or leave a core free for it",
                                    (uintmax_t)percent);
        event_ring_add(self->traced.sampling.ring,
                       &(event){EVENT_NOTE, .note = {"busy-tracer", message}}, true);
        free(message);
    }
}

/* Our exit frees every thread, and unlike PTRACE_DETACH it needs to wake none. */
static bool may_exit(const tracer *self)
{
    const tracees *table = &self->traced.table;
    for (size_t i = 0; i < table->threads.count; i++) {
        const tracee *thread = table->threads.items[i];
        if (!self->is_leaving || thread->is_interrupted || repair_needs_us(&thread->mending)) {
            return false;
        }
    }
    return true;
}

static void do_what_is_due(tracer *self)
{
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    if (now_ns >= self->traced.next_deadline_ns) {
        end_overdue_calls(&self->traced, now_ns);
    }
    if (now_ns >= self->next_round_ns) {
        uint64_t period_ns = self->traced.sampling.options->period_ns;
        make_round(self, (look_time){self->next_round_ns, now_ns - self->next_round_ns});
        uint64_t late_ns = clock_now_ns(CLOCK_MONOTONIC) - self->next_round_ns;
        self->next_round_ns += (late_ns / period_ns + 1) * period_ns;
        if (event_ring_is_filling(self->traced.sampling.ring)) {
            send(self->line, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
        }
    }
    if (now_ns >= self->next_review_ns) {
        review_cost(self, now_ns);
    }
}

static void trace(tracer *self)
{
    for (;;) {
        do_what_is_due(self);
        if (stops_serve(&self->traced, 0)) {
            continue;
        }
        self->is_leaving |= recv(self->line, &(char){0}, 1, MSG_DONTWAIT) == 0 || errno != EAGAIN;
        if (may_exit(self)) {
            return;
        }
        uint64_t deadline_ns = self->traced.next_deadline_ns;
        sleep_until(self->next_round_ns < deadline_ns ? self->next_round_ns : deadline_ns);
    }
}

_Noreturn void tracer_run(const engine_options *options, event_ring *ring, int line)
{
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    tracer self = {
        .traced = {.sampling = {options, ring, random_token()}, .next_deadline_ns = UINT64_MAX},
        .line = line,
        .next_round_ns = now_ns + random_token() % options->period_ns,
        .next_review_ns = now_ns + REVIEW_S * NS_PER_S,
        .reviewed_ns = now_ns,
    };
    stand_apart(line);
    int cause = stops_seize(&self.traced, options->program);
    send(line, &cause, sizeof cause, MSG_NOSIGNAL);
    trace(&self);
    _exit(0);
}
