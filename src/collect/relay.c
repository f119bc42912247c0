#include "collect/relay.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"

enum {
    /* Batch systems signal the processes of a job one after another. */
    GRACE_MS = 20,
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
    sem_t has_started;
} witness_start;

static void *witness(void *argument)
{
    witness_start *start = argument;
    int socket = start->socket;
    sem_post(&start->has_started);
    struct pollfd watched[] = {{open_signals(), POLLIN, 0}, {socket, POLLIN, 0}};
    for (;;) {
        poll(watched, COUNT_OF(watched), -1);
        for (struct signalfd_siginfo info; take_signal(watched[0].fd, &info);) {
            send_byte(socket, info.ssi_signo);
        }
        unsigned char question = 0;
        if (watched[1].revents &&
            (recv(socket, &question, 1, 0) != 1 || !send_byte(socket, ANY_MORE))) {
            return NULL;
        }
    }
}

void relay_start_witness(int socket)
{
    pthread_t thread;
    witness_start start = {.socket = socket};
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
    int signals;
    int witness; /* -1 once it is gone */
    unsigned overdue_answers;
    int stop_request; /* the job-control signal that the program has yet to obey, or 0 */
    /* The signals of one round. */
    bool has_any;
    unsigned ours[NSIG];
    unsigned witnessed[NSIG];
    bool from_program[NSIG];
} relay;

static bool is_stop_signal(unsigned number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static void take_ours(relay *self)
{
    for (struct signalfd_siginfo info; take_signal(self->signals, &info);) {
        unsigned number = info.ssi_signo;
        /* A write of ours to a closed pipe is no news for the program. */
        if (number == SIGCHLD || number >= NSIG || info.ssi_pid == (unsigned)getpid()) {
            continue;
        }
        self->has_any = true;
        self->ours[number]++;
        self->from_program[number] = info.ssi_pid == (unsigned)self->program;
        /* A terminal signals the whole group, which we know even with no witness left. */
        if (info.ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT ||
                                           number == SIGWINCH || is_stop_signal(number))) {
            self->witnessed[number]++;
        }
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
    /* What comes before a late answer belongs to a round that is over. */
    if (number < NSIG && self->overdue_answers <= current_questions) {
        self->has_any = true;
        self->witnessed[number]++;
    }
    return true;
}

static void pass_on(relay *self, int number)
{
    unsigned ours = self->ours[number];
    unsigned witnessed = self->witnessed[number];
    bool reached_program = ours && witnessed && getpgid(self->program) == getpgrp();
    bool concerns_witness = !ours && (number == SIGCONT || number == SIGXCPU || number == SIGCHLD ||
                                      is_stop_signal((unsigned)number));
    if (ours && (number == SIGCONT || is_stop_signal((unsigned)number))) {
        self->stop_request = number == SIGCONT ? 0 : number;
    }
    if (reached_program || concerns_witness) {
        return;
    }
    /* The program takes us for the process that started it. */
    pid_t target = self->from_program[number] ? getppid() : self->program;
    for (unsigned copies = ours ? ours : witnessed; copies > 0 && target > 1; copies--) {
        kill(target, number);
    }
}

static void run_round(relay *self)
{
    poll(NULL, 0, GRACE_MS);
    if (self->witness >= 0 && send_byte(self->witness, ANY_MORE)) {
        self->overdue_answers++;
        while (hear_witness(self, WITNESS_TIMEOUT_MS, 1)) {
        }
    }
    take_ours(self);
    for (int number = 1; number < NSIG; number++) {
        pass_on(self, number);
        self->ours[number] = self->witnessed[number] = 0;
        self->from_program[number] = false;
    }
    self->has_any = false;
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

int relay_until_end(pid_t program, int witness_socket, struct rusage *usage)
{
    relay self = {.program = program, .signals = open_signals(), .witness = witness_socket};
    int status = 0;
    bool is_stopped = false;
    for (;;) {
        pid_t changed = wait4(program, &status, WNOHANG | WUNTRACED | WCONTINUED, usage);
        if (changed < 0 || (changed > 0 && (WIFEXITED(status) || WIFSIGNALED(status)))) {
            break;
        }
        if (changed > 0) {
            is_stopped = WIFSTOPPED(status);
        } else if (self.has_any) {
            run_round(&self);
        } else if (is_stopped && self.stop_request) {
            stop_like_program(self.stop_request);
            self.stop_request = 0;
        } else {
            struct pollfd watched[] = {{self.signals, POLLIN, 0}, {self.witness, POLLIN, 0}};
            poll(watched, COUNT_OF(watched), self.signals < 0 ? GRACE_MS : -1);
            take_ours(&self);
            hear_witness(&self, 0, 0);
        }
    }
    close(self.signals);
    return status;
}
