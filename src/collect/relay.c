#include "collect/relay.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/signal_queue.h"

enum {
    /* How often we look for the program's end if no signal can tell us. */
    BLIND_PAUSE_MS = 20,
    WITNESS_TIMEOUT_MS = 1000,
    /* The witness sends signal numbers, and answers this byte with the same once it has no more. */
    ANY_MORE = 0,
};

static int open_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    return signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
}

static bool take_signal(int signals, struct signalfd_siginfo *info)
{
    return read(signals, info, sizeof *info) == sizeof *info;
}

static bool send_byte(int socket, unsigned value)
{
    return send(socket, &(unsigned char){(unsigned char)value}, 1, MSG_NOSIGNAL) == 1;
}

typedef struct {
    int socket;
    pid_t program;
    sem_t has_started;
} witness_start;

static void *witness(void *argument)
{
    witness_start *start = argument;
    int socket = start->socket;
    pid_t relayer = getppid();
    int program = (int)syscall(SYS_pidfd_open, start->program, 0);
    sem_post(&start->has_started);
    struct pollfd watched[] = {
        {open_signals(), POLLIN, 0}, {socket, POLLIN, 0}, {program, POLLIN, 0}};
    for (;;) {
        poll(watched, COUNT_OF(watched), -1);
        for (struct signalfd_siginfo info; take_signal(watched[0].fd, &info);) {
            if (info.ssi_signo != SIGCONT || info.ssi_pid != (unsigned)relayer) {
                send_byte(socket, info.ssi_signo);
            }
        }
        /* The relay stops with the program, and does not learn if that alone is continued. */
        if (watched[2].revents) {
            watched[2].fd = -1;
            if (getppid() == relayer) {
                kill(relayer, SIGCONT);
            }
        }
        unsigned char question = 0;
        if (watched[1].revents &&
            (recv(socket, &question, 1, 0) != 1 || !send_byte(socket, ANY_MORE))) {
            return NULL;
        }
    }
}

void relay_start_witness(int socket, pid_t program)
{
    pthread_t thread;
    witness_start start = {.socket = socket, .program = program};
    sem_init(&start.has_started, 0, 0);
    if (pthread_create(&thread, NULL, witness, &start) == 0) {
        pthread_detach(thread);
        while (sem_wait(&start.has_started) != 0) {
        }
    } else {
        close(socket);
    }
}

typedef struct {
    pid_t program;
    pid_t witness_process;
    int signals;
    int witness; /* -1 once it is gone */
    unsigned overdue_answers;
    int stop_request; /* the job-control signal that the program has yet to obey, or 0 */
    bool is_stopped;  /* the program, as last reported */
    signal_queue queue;
} relay;

static bool has_news(pid_t child, int change)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, change | WNOHANG | WNOWAIT) == 0 && info.si_pid;
}

static void take_ours(relay *self)
{
    for (struct signalfd_siginfo info; take_signal(self->signals, &info);) {
        int number = (int)info.ssi_signo;
        /* A write of ours to a closed pipe is no news for the program. */
        if (number == SIGCHLD || number >= NSIG || info.ssi_pid == (unsigned)getpid()) {
            continue;
        }
        if (number == SIGCONT && has_news(self->witness_process, WSTOPPED)) {
            kill(self->witness_process, SIGCONT);
        }
        bool is_of_terminal =
            number == SIGINT || number == SIGQUIT || number == SIGWINCH || signal_is_stop(number);
        queued_signal arrived = {
            .number = number,
            .is_ours = true,
            .is_from_program = info.ssi_pid == (unsigned)self->program,
            .is_from_terminal = is_of_terminal && info.ssi_code == SI_KERNEL,
            .time_ns = clock_now_ns(CLOCK_MONOTONIC),
        };
        signal_queue_add(&self->queue, arrived);
    }
}

/* Takes one byte. False once the witness has answered every question, or is silent or gone. */
static bool hear_witness(relay *self, int timeout_ms, unsigned current_questions)
{
    if (self->witness < 0 || poll(&(struct pollfd){self->witness, POLLIN, 0}, 1, timeout_ms) <= 0) {
        return false;
    }
    unsigned char number = 0;
    if (recv(self->witness, &number, 1, 0) != 1) {
        self->witness = -1;
        return false;
    }
    if (number == ANY_MORE) {
        return --self->overdue_answers > 0;
    }
    /* What comes before a late answer has been settled without the witness. */
    if (number < NSIG && self->overdue_answers <= current_questions) {
        queued_signal arrived = {.number = number, .time_ns = clock_now_ns(CLOCK_MONOTONIC)};
        signal_queue_add(&self->queue, arrived);
    }
    return true;
}

static void pass_on(relay *self, const queued_signal *entry)
{
    int number = entry->number;
    bool is_job_control = number == SIGCONT || signal_is_stop(number);
    /* A terminal signals the whole group, which we know even with no witness left. */
    bool reached_program =
        (entry->has_twin || entry->is_from_terminal) && getpgid(self->program) == getpgrp();
    if (number == SIGCONT && self->is_stopped && !has_news(self->program, WCONTINUED)) {
        reached_program = false;
    }
    bool concerns_witness =
        !entry->is_ours && (is_job_control || number == SIGXCPU || number == SIGCHLD);
    if (entry->is_ours && is_job_control) {
        self->stop_request = number == SIGCONT ? 0 : number;
    }
    /* The program takes us for the process that started it. */
    pid_t target = entry->is_from_program ? getppid() : self->program;
    if (!reached_program && !concerns_witness && target > 1) {
        kill(target, number);
    }
}

/* A twin may have arrived and not yet been heard of, so the witness is asked first. */
static void pass_on_due(relay *self, uint64_t now_ns)
{
    if (self->witness >= 0 && send_byte(self->witness, ANY_MORE)) {
        self->overdue_answers++;
        while (hear_witness(self, WITNESS_TIMEOUT_MS, 1)) {
        }
    }
    take_ours(self);
    for (queued_signal entry; signal_queue_take(&self->queue, now_ns, &entry);) {
        pass_on(self, &entry);
    }
}

static void await_news(relay *self, uint64_t longest_ns)
{
    int timeout_ms = longest_ns < NS_PER_S ? (int)(longest_ns / NS_PER_MS) + 1 : -1;
    struct pollfd watched[] = {{self->signals, POLLIN, 0}, {self->witness, POLLIN, 0}};
    poll(watched, COUNT_OF(watched), self->signals < 0 ? BLIND_PAUSE_MS : timeout_ms);
    take_ours(self);
    hear_witness(self, 0, 0);
}

/* A shell learns that a job has stopped from its own child, which is us. */
static void stop_like_program(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

int relay_until_end(pid_t program, pid_t witness_process, int witness_socket, struct rusage *usage)
{
    relay self = {.program = program,
                  .witness_process = witness_process,
                  .signals = open_signals(),
                  .witness = witness_socket};
    int status = 0;
    for (;;) {
        pid_t changed = wait4(program, &status, WNOHANG | WUNTRACED | WCONTINUED, usage);
        if (changed < 0 || (changed > 0 && (WIFEXITED(status) || WIFSIGNALED(status)))) {
            break;
        }
        uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
        uint64_t due_ns = signal_queue_due_ns(&self.queue);
        if (changed > 0) {
            self.is_stopped = WIFSTOPPED(status);
        } else if (due_ns <= now_ns) {
            pass_on_due(&self, now_ns);
        } else if (due_ns == UINT64_MAX && self.is_stopped && self.stop_request) {
            stop_like_program(self.stop_request);
            self.stop_request = 0;
        } else {
            await_news(&self, due_ns - now_ns);
        }
    }
    signal_queue_free(&self.queue);
    close(self.signals);
    return status;
}
