#include "base/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/shell.h"

/* The first three become the child's descriptors of those numbers. The last carries errno back
 * from a failed exec. */
enum { INPUT, OUTPUT, ERRORS, FAILURE, PIPE_COUNT };

typedef struct {
    const subprocess_options *options;
    subprocess_result *result;
    pid_t pid;
    int ours[PIPE_COUNT];
    int theirs[PIPE_COUNT];
    const char *input;
    size_t input_left;
    byte_buffer kept[PIPE_COUNT];
} child;

static void close_end(int *fd)
{
    if (*fd >= 0) {
        close(*fd);
        *fd = -1;
    }
}

/* If one of our standard streams is closed, a pipe takes its number, which the child will reuse. */
static int above_standard_streams(int fd)
{
    if (fd > STDERR_FILENO) {
        return fd;
    }
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

static bool open_pipes(child *self)
{
    for (int i = 0; i < PIPE_COUNT; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0) {
            return false;
        }
        self->ours[i] = above_standard_streams(ends[i == INPUT]);
        self->theirs[i] = above_standard_streams(ends[i != INPUT]);
        if (self->ours[i] < 0 || self->theirs[i] < 0 ||
            fcntl(self->ours[i], F_SETFL, O_NONBLOCK) != 0) {
            return false;
        }
    }
    return true;
}

static void copy_environment(const char *const *added, text_list *all)
{
    for (char **variable = environ; variable && *variable; variable++) {
        size_t name_length = strcspn(*variable, "=") + 1;
        bool is_replaced = false;
        for (size_t i = 0; added && added[i]; i++) {
            is_replaced |= strncmp(added[i], *variable, name_length) == 0;
        }
        if (!is_replaced) {
            text_list_add(all, *variable);
        }
    }
    for (size_t i = 0; added && added[i]; i++) {
        text_list_add(all, added[i]);
    }
}

/* Other threads may hold locks, so this makes only system calls. */
static _Noreturn void become(const child *self, const char *path, char **arguments,
                             char **environment)
{
    if (self->options->timeout_ns) {
        setpgid(0, 0);
        /* Ctrl-C no longer reaches it. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
    bool is_ready = true;
    for (int i = INPUT; i <= ERRORS; i++) {
        is_ready &= dup2(self->theirs[i], i) == i;
    }
    if (is_ready) {
        execve(path, arguments, environment);
    }
    int cause = errno;
    _exit(write(self->theirs[FAILURE], &cause, sizeof cause) < 0 ? 126 : 127);
}

static bool start(child *self)
{
    char *path = shell_find_program(self->options->arguments[0]);
    text_list arguments = {0};
    text_list environment = {0};
    for (const char *const *word = self->options->arguments; *word; word++) {
        text_list_add(&arguments, *word);
    }
    copy_environment(self->options->environment, &environment);
    self->pid = path && open_pipes(self) ? fork() : -1;
    if (self->pid == 0) {
        become(self, path, arguments.items, environment.items);
    }
    int cause = errno;
    if (self->pid > 0 && self->options->timeout_ns) {
        /* Whichever of the two runs first, the group exists before it is signalled. */
        setpgid(self->pid, self->pid);
    }
    for (int i = 0; i < PIPE_COUNT; i++) {
        close_end(&self->theirs[i]);
    }
    text_list_free(&environment);
    text_list_free(&arguments);
    free(path);
    errno = cause;
    return self->pid > 0;
}

/* A write to a closed pipe raises SIGPIPE in this thread, where it is held and then discarded. */
static void feed(child *self)
{
    sigset_t broken_pipe;
    sigset_t before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    ssize_t written = write(self->ours[INPUT], self->input, self->input_left);
    bool has_failed = written < 0 && errno != EAGAIN && errno != EINTR;
    sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (written > 0) {
        self->input += written;
        self->input_left -= (size_t)written;
    }
    if (has_failed || self->input_left == 0) {
        close_end(&self->ours[INPUT]);
    }
}

/* Returns how many bytes there were. */
static size_t collect(child *self, int which)
{
    char block[1 << 16];
    ssize_t size = self->ours[which] < 0 ? 0 : read(self->ours[which], block, sizeof block);
    if (size <= 0) {
        if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
            close_end(&self->ours[which]);
        }
        return 0;
    }
    size_t limit = which == FAILURE ? sizeof(int) : self->options->output_limit;
    size_t room = limit - self->kept[which].count;
    if (room) {
        bytes_write_span(&self->kept[which], block, (size_t)size < room ? (size_t)size : room);
    }
    if ((size_t)size > room) {
        (which == OUTPUT ? &self->result->output : &self->result->errors)->is_cut = true;
    }
    return (size_t)size;
}

/* Leaves it unreaped, so that its pid still names its group. */
static bool has_ended(const child *self)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)self->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* The pipes do not tell when it ends: it may close them early, or leave them to a daemon. */
static void attend(child *self)
{
    enum { SHORTEST_WAIT_NS = 100000, LONGEST_WAIT_NS = 20000000 };
    uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
    long wait_ns = SHORTEST_WAIT_NS;
    while (!has_ended(self)) {
        uint64_t timeout_ns = self->options->timeout_ns;
        if (timeout_ns && clock_now_ns(CLOCK_MONOTONIC) - start_ns >= timeout_ns) {
            self->result->timed_out = true;
            return;
        }
        struct pollfd ends[] = {{self->ours[INPUT], POLLOUT, 0},
                                {self->ours[OUTPUT], POLLIN, 0},
                                {self->ours[ERRORS], POLLIN, 0}};
        bool is_active = ppoll(ends, ERRORS + 1, &(struct timespec){0, wait_ns}, NULL) > 0;
        wait_ns = is_active ? SHORTEST_WAIT_NS : wait_ns * 2;
        wait_ns = wait_ns < LONGEST_WAIT_NS ? wait_ns : LONGEST_WAIT_NS;
        if (ends[INPUT].revents) {
            feed(self);
        }
        for (int i = OUTPUT; i <= ERRORS; i++) {
            if (ends[i].revents) {
                collect(self, i);
            }
        }
    }
}

/* Takes at most what a pipe can hold, since a survivor could write for ever. */
static void drain(child *self, int which)
{
    enum { LARGEST_PIPE = 1 << 20 };
    for (size_t taken = 0, size = 1; size && taken < LARGEST_PIPE; taken += size) {
        size = collect(self, which);
    }
}

static bool finish(child *self)
{
    if (self->options->timeout_ns) {
        kill(-self->pid, SIGKILL);
    }
    if (self->result->timed_out) {
        /* It may have left its group. */
        kill(self->pid, SIGKILL);
    }
    int status = 0;
    while (waitpid(self->pid, &status, 0) < 0) {
        if (errno != EINTR) {
            return false;
        }
    }
    for (int i = OUTPUT; i < PIPE_COUNT; i++) {
        drain(self, i);
    }
    if (self->kept[FAILURE].count == sizeof errno) {
        memcpy(&errno, self->kept[FAILURE].items, sizeof errno);
        return false;
    }
    self->result->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    self->result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return true;
}

static void hand_over(byte_buffer *kept, subprocess_stream *stream)
{
    stream->size = kept->count;
    ARRAY_PUSH(kept, 0);
    stream->text = (char *)kept->items;
}

/* Where SIGCHLD was inherited as ignored, the kernel would discard the exit status. */
static void keep_exit_statuses(void)
{
    struct sigaction action;
    if (sigaction(SIGCHLD, NULL, &action) == 0 && action.sa_handler == SIG_IGN) {
        signal(SIGCHLD, SIG_DFL);
    }
}

bool subprocess_run(const subprocess_options *options, subprocess_result *result, error *err)
{
    *result = (subprocess_result){.exit_code = -1};
    child self = {
        .options = options,
        .result = result,
        .ours = {-1, -1, -1, -1},
        .theirs = {-1, -1, -1, -1},
        .input = options->input ? options->input : "",
    };
    self.input_left = strlen(self.input);
    keep_exit_statuses();
    bool has_run = start(&self);
    if (has_run) {
        attend(&self);
        has_run = finish(&self);
    }
    if (!has_run) {
        error_set_errno(err, "cannot run %s", options->arguments[0]);
    }
    for (int i = 0; i < PIPE_COUNT; i++) {
        close_end(&self.ours[i]);
    }
    hand_over(&self.kept[OUTPUT], &result->output);
    hand_over(&self.kept[ERRORS], &result->errors);
    ARRAY_FREE(&self.kept[FAILURE]);
    return has_run;
}

void subprocess_result_free(subprocess_result *result)
{
    free(result->output.text);
    free(result->errors.text);
    *result = (subprocess_result){0};
}
