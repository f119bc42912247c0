/* The ptrace engine, as the recorder sees it. A traced thread waits for its tracer at every signal,
 * so the tracer is a process of its own: nothing that holds up the recorder holds up the program.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/engine.h"
#include "collect/engines/barrier.h"
#include "collect/engines/ptrace/tracer.h"
#include "machine/proc.h"

enum { RING_SIZE = 32 << 20, LEAVING_MS = 200 };

typedef struct {
    event_ring *ring;
    pid_t tracer; /* 0 once we have waited for it */
    int line;     /* to the tracer, until it ends */
    bool has_lost_tracer;
    bool has_told_so;
    uint64_t tracer_cpu_ns;
} ptrace_engine;

static uint64_t ptrace_helper_cpu_ns(void *state)
{
    ptrace_engine *self = state;
    if (self->tracer > 0) {
        self->tracer_cpu_ns = proc_thread_cpu_ns(self->tracer, self->tracer);
    }
    return self->tracer_cpu_ns;
}

/* Takes what the tracer has sent, which serves only to wake us, or else its end. */
static void hear_tracer(ptrace_engine *self)
{
    ssize_t size = 0;
    while ((size = recv(self->line, &(char){0}, 1, MSG_DONTWAIT)) > 0) {
    }
    if (size == 0 || errno != EAGAIN) {
        int status = 0;
        ptrace_helper_cpu_ns(self);
        waitpid(self->tracer, &status, 0);
        close(self->line);
        self->has_lost_tracer = status != 0;
        self->tracer = 0;
        self->line = -1;
    }
}

static void ptrace_close(void *state)
{
    ptrace_engine *self = state;
    if (self->tracer > 0) {
        shutdown(self->line, SHUT_WR);
        kill(self->tracer, SIGCONT);
        kill(self->tracer, SIGCHLD);
    }
    /* It stays longer only to see a call of the program's to its end, and needs no help for that.
     */
    while (self->tracer > 0 && poll(&(struct pollfd){self->line, POLLIN, 0}, 1, LEAVING_MS) > 0) {
        hear_tracer(self);
    }
    if (self->line >= 0) {
        close(self->line);
    }
    event_ring_free(self->ring);
    free(self);
}

/* Returns 0 or an errno. */
static int start_tracer(ptrace_engine *self, const engine_options *options)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return errno;
    }
    self->line = ends[0];
    self->tracer = fork();
    if (self->tracer == 0) {
        tracer_run(options, self->ring, ends[1]);
    }
    int cause = errno;
    close(ends[1]);
    if (self->tracer > 0 && recv(self->line, &cause, sizeof cause, 0) != sizeof cause) {
        cause = ESRCH;
    }
    return cause;
}

static void *ptrace_open(const engine_options *options, error *err)
{
    ptrace_engine *self = memory_new(1, sizeof *self);
    *self = (ptrace_engine){.ring = event_ring_new(RING_SIZE), .line = -1};
    int cause = self->ring ? start_tracer(self, options) : ENOMEM;
    if (cause) {
        barrier_report(barrier_of_ptrace(cause), err);
        ptrace_close(self);
        return NULL;
    }
    return self;
}

static bool ptrace_samples_kernel(void *state)
{
    (void)state;
    return false;
}

static bool ptrace_add_counter(void *state, const char *name, error *err)
{
    (void)state, (void)name;
    return error_set(err, "the ptrace engine counts no events");
}

static bool ptrace_wait(void *state, int fd, int timeout_ms)
{
    ptrace_engine *self = state;
    struct pollfd watched[] = {{fd, POLLIN, 0}, {self->line, POLLIN, 0}};
    poll(watched, COUNT_OF(watched), timeout_ms);
    if (watched[1].revents) {
        hear_tracer(self);
    }
    /* If someone has stopped the tracer, the program would stop too at its next signal. */
    siginfo_t stop = {0};
    if (self->tracer > 0 && waitid(P_PID, (id_t)self->tracer, &stop, WSTOPPED | WNOHANG) == 0 &&
        stop.si_pid) {
        kill(self->tracer, SIGCONT);
    }
    return watched[0].revents != 0;
}

static void ptrace_drain(void *state, uint64_t until_ns, event_handler *handle, void *context)
{
    ptrace_engine *self = state;
    event_ring_drain(self->ring, until_ns, handle, context);
    if (self->has_lost_tracer && !self->has_told_so) {
        self->has_told_so = true;
        handle(context, &(event){EVENT_NOTE, until_ns,
                                 .note = {"tracer-died", "the tracer died, so the rest of the run "
                                                         "has CPU times but no samples"}});
    }
    if (self->has_lost_tracer) {
        handle(context, &(event){EVENT_GAP, until_ns, .cpu = UINT32_MAX});
    }
}

static uint64_t ptrace_untold_losses(void *state)
{
    (void)state;
    return 0;
}

const engine PTRACE_ENGINE = {
    .name = "ptrace",
    .open = ptrace_open,
    .samples_kernel = ptrace_samples_kernel,
    .add_counter = ptrace_add_counter,
    .wait = ptrace_wait,
    .drain = ptrace_drain,
    .untold_losses = ptrace_untold_losses,
    .helper_cpu_ns = ptrace_helper_cpu_ns,
    .close = ptrace_close,
};
