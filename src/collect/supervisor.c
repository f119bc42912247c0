#include "collect/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/shell.h"
#include "collect/relay.h"
#include "machine/launcher.h"

enum { FAILURE_MESSAGE_LIMIT = 8192 };

/* It holds no "loopscope", so `pkill loopscope` is not taken for a signal to the whole group. */
static const char COMPANION_NAME[] = "loop-recorder";

struct supervisor {
    pid_t program;
    pid_t companion;
    int gate; /* to the program, until its exec */
    int channel;
    int witness;
};

/* The signal state that we were started with. */
typedef struct {
    sigset_t mask;
    struct sigaction on_child;
} inheritance;

void companion_say_ready(int channel, const char *failure)
{
    const char *message = failure ? failure : "";
    send(channel, message, strlen(message) + 1, MSG_NOSIGNAL);
}

program_end companion_await_end(int channel)
{
    program_end end;
    if (recv(channel, &end, sizeof end, 0) != sizeof end) {
        end = (program_end){.has_started = true, .time_ns = clock_now_ns(CLOCK_MONOTONIC)};
    }
    return end;
}

int supervisor_explain_exec(const char *program, error *err)
{
    int cause = errno;
    char *local = text_format("./%s", program);
    const char *hint = "Check the path and its permissions";
    if (cause == ENOENT && shell_can_run(program)) {
        hint = "The file is there, so the interpreter or loader that it names is missing; a script "
               "with Windows line endings does that too";
    } else if (cause == ENOENT && !strchr(program, '/')) {
        hint = *program && access(local, F_OK) == 0 ? "It is not on PATH; put ./ before its name"
                                                    : "Check the name and PATH";
    } else if (cause == ENOENT) {
        hint = "Check the path";
    }
    error_set(err, "cannot run '%s': %s. %s", program, strerror(cause), hint);
    free(local);
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static bool give_sign(int socket)
{
    return send(socket, "", 1, MSG_NOSIGNAL) == 1;
}

static bool await_sign(int socket)
{
    return recv(socket, &(char){0}, 1, 0) == 1;
}

static _Noreturn void be_program(const text_list *command, int gate, const inheritance *inherited)
{
    /* SIGKILL cannot be passed on, but whoever kills us means the program. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pid_t reader = 0;
    /* Yama lets only ancestors read or trace a process, and the one that it names with that one's
     * children. That outlasts an exec, but is not inherited. Without Yama the call fails. */
    if (recv(gate, &reader, sizeof reader, 0) == sizeof reader && reader) {
        prctl(PR_SET_PTRACER, (unsigned long)reader);
    }
    if (give_sign(gate) && await_sign(gate)) {
        launcher_hide_us(program_invocation_name, command);
        sigaction(SIGCHLD, &inherited->on_child, NULL);
        sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
        execvp(command->items[0], command->items);
        int cause = errno;
        send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(STATUS_NOT_LAUNCHED);
}

static void rename_companion(void)
{
    prctl(PR_SET_NAME, COMPANION_NAME);
    /* `pkill -f` reads the arguments, which lie in one block from the first on. */
    size_t size = 0;
    char *arguments = file_read("/proc/self/cmdline", SIZE_MAX, &size);
    if (arguments && text_equal(arguments, program_invocation_name) &&
        size >= sizeof COMPANION_NAME) {
        memset(program_invocation_name, 0, size);
        memcpy(program_invocation_name, COMPANION_NAME, sizeof COMPANION_NAME);
    }
    free(arguments);
}

static _Noreturn void be_companion(const supervisor_options *options, const supervisor *self,
                                   int channel, int witness)
{
    close(self->gate);
    close(self->channel);
    close(self->witness);
    file_close_all_but((int[]){channel, witness, options->companion_fd}, 3);
    rename_companion();
    relay_start_witness(witness, self->program);
    if (await_sign(channel) && options->work) {
        options->work(options->context, self->program, channel);
    } else {
        companion_say_ready(channel, NULL);
    }
    /* Work that ended early must not take the witness with it. */
    companion_await_end(channel);
    _exit(0);
}

static bool open_pair(int *ours, int *theirs)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0) {
        return false;
    }
    *ours = pair[0];
    *theirs = pair[1];
    return true;
}

static bool fork_children(supervisor *self, const supervisor_options *options)
{
    inheritance inherited;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inherited.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);

    int gate = -1;
    if (!open_pair(&self->gate, &gate) || (self->program = fork()) < 0) {
        return false;
    }
    if (self->program == 0) {
        close(self->gate);
        be_program(options->command, gate, &inherited);
    }
    close(gate);

    int channel = -1;
    int witness = -1;
    if (!open_pair(&self->channel, &channel) || !open_pair(&self->witness, &witness) ||
        (self->companion = fork()) < 0) {
        return false;
    }
    if (self->companion == 0) {
        be_companion(options, self, channel, witness);
    }
    close(channel);
    close(witness);
    return true;
}

static bool await_companion(const supervisor *self, const supervisor_options *options, error *err)
{
    /* The companion starts its work once the program has given it leave. */
    pid_t reader = options->companion_reads_memory ? self->companion : 0;
    send(self->gate, &reader, sizeof reader, MSG_NOSIGNAL);
    await_sign(self->gate);
    give_sign(self->channel);
    char *failure = memory_new(FAILURE_MESSAGE_LIMIT + 1, 1);
    if (recv(self->channel, failure, FAILURE_MESSAGE_LIMIT, 0) <= 0) {
        text_append(&failure, "the recorder died before the launch");
    }
    bool is_ready = !*failure || error_set(err, "%s", failure);
    free(failure);
    return is_ready;
}

/* The gate closes with a successful exec, and otherwise brings back errno. */
static bool release_program(const supervisor *self)
{
    int cause = 0;
    give_sign(self->gate);
    bool has_failed = recv(self->gate, &cause, sizeof cause, 0) == sizeof cause;
    errno = cause;
    return !has_failed;
}

static void tell_companion(const supervisor *self, const program_end *end)
{
    send(self->channel, end, sizeof *end, MSG_NOSIGNAL);
    shutdown(self->channel, SHUT_WR);
}

supervisor *supervisor_start(const supervisor_options *options, int *failure_status, error *err)
{
    supervisor *self = memory_new(1, sizeof *self);
    *self = (supervisor){-1, -1, -1, -1, -1};
    *failure_status = STATUS_NOT_LAUNCHED;
    if (!fork_children(self, options)) {
        error_set(err, "cannot start a process: %s. Check 'ulimit -u' and 'ulimit -n'",
                  strerror(errno));
    } else if (await_companion(self, options, err)) {
        if (release_program(self)) {
            /* If the lifeline closed with the program, the launcher would kill the recorder. */
            file_close_all_but((int[]){self->gate, self->channel, self->witness,
                                       options->companion_fd, launcher_lifeline_fd(),
                                       options->spare_fd},
                               6);
            return self;
        }
        *failure_status = supervisor_explain_exec(options->command->items[0], err);
    }
    shutdown(self->gate, SHUT_RDWR);
    if (self->program > 0) {
        waitpid(self->program, NULL, 0);
    }
    tell_companion(self, &(program_end){.has_started = false});
    supervisor_finish(self);
    return NULL;
}

pid_t supervisor_program(const supervisor *self)
{
    return self->program;
}

static uint64_t timeval_ns(struct timeval time)
{
    return clock_ns_of((struct timespec){time.tv_sec, time.tv_usec * 1000});
}

program_end supervisor_wait(supervisor *self)
{
    struct rusage usage = {0};
    program_end end;
    memset(&end, 0, sizeof end);
    end.has_started = end.is_known = true;
    end.status = relay_until_end(self->program, self->companion, self->witness, &usage);
    end.time_ns = clock_now_ns(CLOCK_MONOTONIC);
    end.cpu_ns = timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
    tell_companion(self, &end);
    return end;
}

int supervisor_finish(supervisor *self)
{
    int status = 0;
    close(self->witness);
    /* A companion that someone stopped would keep the job from ending. */
    while (self->companion > 0 && waitpid(self->companion, &status, WUNTRACED) > 0 &&
           WIFSTOPPED(status)) {
        kill(self->companion, SIGCONT);
    }
    close(self->gate);
    close(self->channel);
    free(self);
    return status;
}
