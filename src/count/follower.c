#include "count/follower.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "binary/identity.h"
#include "collect/engines/barrier.h"
#include "collect/engines/ptrace/exemption.h"
#include "collect/engines/ptrace/request.h"
#include "collect/mapped_file.h"
#include "count/install.h"
#include "count/slabs.h"
#include "machine/launcher.h"
#include "machine/proc.h"

/* A thread takes all but the last two from its maker. */
typedef struct {
    int64_t rank;
    process_address slabs; /* where its process has them, or 0 */
    /* The replicas that its process will keep. Until it has all, we watch its system calls. */
    replica_set settled;
    pid_t tid; /* 0 for an unused place */
    enum { THREAD_RUNNING, THREAD_NEW, THREAD_IN_EXEC } stage;
} followed_thread;

struct follower {
    const count_plan *plan;
    count_file *sums;
    slabs shared;
    followed_thread *threads; /* by slab */
    index_map slab_by_tid;
    index_list unused;
    int news;           /* readable after a SIGCHLD */
    error attach_fault; /* why the last process that has no slabs has none */
    follower_findings findings;
};

static followed_thread *find_thread(const follower *self, pid_t tid)
{
    uint32_t slab = index_map_get(&self->slab_by_tid, (uint64_t)tid, 0);
    return slab == NO_INDEX ? NULL : &self->threads[slab];
}

static uint32_t slab_of(const follower *self, const followed_thread *thread)
{
    return (uint32_t)(thread - self->threads);
}

/* Takes the text. */
static void note_fault(follower *self, char *text)
{
    if (!self->findings.fault.message) {
        error_set(&self->findings.fault, "%s", text);
    }
    free(text);
}

static followed_thread *adopt(follower *self, pid_t tid, const followed_thread *maker)
{
    if (!maker || self->unused.count == 0) {
        note_fault(self, maker ? text_format("the program had over %d threads at once", SLAB_COUNT)
                               : text_format("it is not known which thread started %d", tid));
        return NULL;
    }
    uint32_t slab = self->unused.items[--self->unused.count];
    index_map_put(&self->slab_by_tid, (uint64_t)tid, 0, slab);
    self->threads[slab] =
        (followed_thread){maker->rank, maker->slabs, maker->settled, tid, THREAD_NEW};
    return &self->threads[slab];
}

static void harvest(follower *self, const followed_thread *thread)
{
    slabs_harvest(&self->shared, slab_of(self, thread), count_file_row(self->sums, thread->rank));
}

static void forget(follower *self, followed_thread *thread)
{
    harvest(self, thread);
    index_map_remove(&self->slab_by_tid, (uint64_t)thread->tid, 0);
    ARRAY_PUSH(&self->unused, slab_of(self, thread));
    thread->tid = 0;
}

static void point_at_slab(follower *self, const followed_thread *thread)
{
    process_address slab = thread->slabs + slab_of(self, thread) * self->shared.slab_size;
    if (thread->slabs && !remote_set_slab(thread->tid, slab) && errno != ESRCH) {
        note_fault(self, text_format("the GS base of thread %d cannot be set", thread->tid));
    }
}

static uint32_t find_replica(const count_plan *plan, int fd, const map_event *map)
{
    char *identity = identity_of_file(fd);
    uint32_t found = NO_INDEX;
    for (uint32_t i = 0; i < plan->replicas.count; i++) {
        const replica *copy = &plan->replicas.items[i];
        found = text_equal(identity, copy->identity) && install_is_due(copy, map) ? i : found;
    }
    free(identity);
    return found;
}

typedef struct {
    follower *self;
    followed_thread *thread;
    const registers *state;
} call_stop;

/* Closes the file. */
static void on_code(const call_stop *stop, const map_event *map, int fd)
{
    if (fd < 0) {
        return;
    }
    follower *self = stop->self;
    uint32_t number = find_replica(self->plan, fd, map);
    const replica *copy = number == NO_INDEX ? NULL : &self->plan->replicas.items[number];
    error err = {0};
    if (copy && stop->thread->slabs && install_replica(copy, stop->state, map, fd, &err)) {
        replica_set bit = (replica_set)1 << number;
        self->findings.installed |= bit;
        /* What dlopen() has loaded may be unloaded, and loaded again. */
        stop->thread->settled |= remote_has_started_up(stop->state) ? 0 : bit;
    } else if (copy) {
        note_fault(self, text_format("%s cannot be counted in process %d: %s", copy->name,
                                     stop->thread->tid,
                                     err.message ? err.message : self->attach_fault.message));
    }
    error_clear(&err);
    close(fd);
}

static void on_first_mapping(void *stop, const event *mapped)
{
    if (mapped->map.inode) {
        on_code(stop, &mapped->map, mapped_file_open(mapped));
    }
}

static void on_call_stop(follower *self, followed_thread *thread)
{
    registers state;
    system_call call;
    bool is_after_exec = thread->stage == THREAD_IN_EXEC;
    thread->stage = THREAD_RUNNING;
    if (!registers_read(thread->tid, &state) || !remote_finished_call(&state, &call)) {
        return;
    }
    call_stop stop = {self, thread, &state};
    const uint64_t *arguments = call.arguments;
    if (is_after_exec) {
        thread->slabs = slabs_attach(&self->shared, &state, &self->attach_fault);
        /* Each remote call puts the registers back as they are in `state`. */
        point_at_slab(self, thread);
        if (registers_read(thread->tid, &state)) {
            mapped_file_scan(thread->tid, on_first_mapping, &stop);
        }
    } else if (call.number == SYS_mmap && call.result > 0 && arguments[2] & PROT_EXEC &&
               !(arguments[3] & (MAP_ANONYMOUS | MAP_SHARED))) {
        char *path = text_format("/proc/%d/fd/%d", thread->tid, (int)arguments[4]);
        map_event map = {.start = (uint64_t)call.result, arguments[1], arguments[5]};
        on_code(&stop, &map, file_open_regular(path));
        free(path);
    }
}

static pid_t event_message(pid_t tid)
{
    unsigned long message = 0;
    request_make(PTRACE_GETEVENTMSG, tid, 0, (uintptr_t)&message);
    return (pid_t)message;
}

static void find_rank(follower *self, followed_thread *thread)
{
    text_list variables = {0};
    if (proc_read_strings(thread->tid, "environ", &variables) && variables.count) {
        job_place place = launcher_find_place(variables.items, thread->tid);
        int64_t *most = &self->findings.most_ranks;
        thread->rank = place.rank == UNKNOWN ? thread->rank : place.rank;
        *most = place.ranks > *most ? place.ranks : *most;
    }
    text_list_free(&variables);
}

static void release(follower *self, followed_thread *thread, const char *reason)
{
    char *program = proc_program(thread->tid);
    if (!self->findings.released.message) {
        error_set(&self->findings.released, "%s %s", program ? program : "a program", reason);
    }
    free(program);
    request_make(PTRACE_DETACH, thread->tid, 0, 0);
    forget(self, thread);
}

/* Returns whether the thread is still ours. One that execs takes the id of its process's first. */
static bool on_exec(follower *self, followed_thread *thread)
{
    followed_thread *former = find_thread(self, event_message(thread->tid));
    if (former && former != thread) {
        forget(self, former);
    }
    harvest(self, thread);
    *thread = (followed_thread){.rank = thread->rank, .tid = thread->tid, .stage = THREAD_IN_EXEC};
    find_rank(self, thread);
    registers state;
    const char *reason = registers_read(thread->tid, &state) ? exemption_find(&state) : NULL;
    if (reason) {
        release(self, thread, reason);
    }
    return !reason;
}

/* We may hear of a new thread from its maker or from itself, in either order. */
static void on_birth(follower *self, const followed_thread *maker)
{
    pid_t tid = event_message(maker->tid);
    if (tid && !find_thread(self, tid) &&
        waitid(P_PID, (id_t)tid, &(siginfo_t){0},
               WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) == 0) {
        adopt(self, tid, maker);
    }
}

static followed_thread *adopt_stranger(follower *self, pid_t tid)
{
    pid_t pid = (pid_t)proc_number(tid, "status", "Tgid", 10);
    return adopt(self, tid, find_thread(self, pid == tid ? proc_parent(tid) : pid));
}

static void on_stop(follower *self, followed_thread *thread, int signal, int cause)
{
    if (thread->stage == THREAD_NEW) {
        thread->stage = THREAD_RUNNING;
        point_at_slab(self, thread);
    }
    if (cause == PTRACE_EVENT_STOP && signal != SIGTRAP) {
        request_make(PTRACE_LISTEN, thread->tid, 0, 0);
        return;
    }
    if (cause == PTRACE_EVENT_EXEC && !on_exec(self, thread)) {
        return;
    }
    if (signal == CALL_STOP) {
        on_call_stop(self, thread);
    } else if (cause && cause != PTRACE_EVENT_EXEC && cause != PTRACE_EVENT_STOP) {
        on_birth(self, thread);
    }
    bool has_all = (size_t)__builtin_popcountll(thread->settled) == self->plan->replicas.count;
    request_make(has_all ? PTRACE_CONT : PTRACE_SYSCALL, thread->tid, 0,
                 cause || signal == CALL_STOP ? 0 : (uint64_t)signal);
}

/* All news is taken before any is served: the kernel tells of the newest thread first, and a few
 * that stop all the time would keep the others waiting for ever. */
static bool serve_round(follower *self)
{
    typedef struct {
        pid_t tid;
        int status;
    } news;
    ARRAY(news) round = {0};
    for (news next; (next.tid = waitpid(-1, &next.status, WNOHANG | __WALL)) > 0;) {
        ARRAY_PUSH(&round, next);
    }
    for (size_t i = 0; i < round.count; i++) {
        news next = round.items[i];
        followed_thread *thread = find_thread(self, next.tid);
        if (!WIFSTOPPED(next.status)) {
            if (thread) {
                forget(self, thread);
            }
            continue;
        }
        thread = thread ? thread : adopt_stranger(self, next.tid);
        if (thread) {
            on_stop(self, thread, WSTOPSIG(next.status), next.status >> 16);
        } else {
            request_make(PTRACE_DETACH, next.tid, 0, 0);
        }
    }
    bool has_served = round.count > 0;
    ARRAY_FREE(&round);
    return has_served;
}

static void follower_free(follower *self)
{
    if (self->news >= 0) {
        close(self->news);
    }
    error_clear(&self->attach_fault);
    ARRAY_FREE(&self->unused);
    index_map_free(&self->slab_by_tid);
    free(self->threads);
    free(self);
}

static bool seize(pid_t program, error *err)
{
    return request_make(PTRACE_SEIZE, program, 0,
                        PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                            PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC) == 0 ||
           barrier_report(barrier_of_ptrace(errno), err);
}

follower *follower_start(const count_plan *plan, pid_t program, count_file *sums, error *err)
{
    sigset_t news;
    sigemptyset(&news);
    sigaddset(&news, SIGCHLD);
    follower *self = memory_new(1, sizeof *self);
    *self = (follower){.plan = plan,
                       .sums = sums,
                       .threads = memory_new(SLAB_COUNT, sizeof(followed_thread)),
                       .news = signalfd(-1, &news, SFD_NONBLOCK | SFD_CLOEXEC),
                       .findings.most_ranks = UNKNOWN};
    if (!(self->news >= 0 || error_set_errno(err, "cannot wait for signals")) ||
        !slabs_open(&self->shared, plan->points.count, err) || !seize(program, err)) {
        follower_free(self);
        return NULL;
    }
    for (uint32_t slab = SLAB_COUNT; slab-- > 0;) {
        ARRAY_PUSH(&self->unused, slab);
    }
    adopt(self, program, &(followed_thread){.rank = UNKNOWN});
    return self;
}

follower_findings follower_follow(follower *self, int fd)
{
    struct pollfd watched[] = {{fd, POLLIN, 0}, {self->news, POLLIN, 0}};
    while (!watched[0].revents) {
        /* A remote call takes signals that were about other threads, so a busy round is never the
         * last before a sleep. */
        poll(watched, COUNT_OF(watched), serve_round(self) ? 0 : -1);
        struct signalfd_siginfo taken;
        while (watched[1].revents && read(self->news, &taken, sizeof taken) > 0) {
        }
    }
    for (uint32_t slab = 0; slab < SLAB_COUNT; slab++) {
        if (self->threads[slab].tid) {
            harvest(self, &self->threads[slab]);
        }
    }
    follower_findings findings = self->findings;
    follower_free(self);
    return findings;
}
