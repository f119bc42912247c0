#include "study/job.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

enum { CANNOT_RUN = 127, SIGNAL_BASE = 128, COMPLAINT_LENGTH = 200, LINES_SEARCHED = 100000 };

/* Time for a launcher to end its ranks, and for the recorders to close their streams. */
static const uint64_t GRACE_NS = 3 * NS_PER_S;

static void redirect_input(bool takes_input)
{
    struct stat status;
    bool is_file = fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);
    if (takes_input && is_file && lseek(STDIN_FILENO, 0, SEEK_SET) == 0) {
        return;
    }
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
}

__attribute__((noreturn)) static void become(const job_options *options, const int files[2],
                                             const sigset_t *mask)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, mask, NULL);
    redirect_input(options->takes_input);
    dup2(files[0], STDOUT_FILENO);
    dup2(files[1], STDERR_FILENO);
    for (size_t i = 0; i < options->environment->count; i++) {
        putenv(options->environment->items[i]);
    }
    execvp(options->command->items[0], options->command->items);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", options->command->items[0], strerror(errno));
    _exit(CANNOT_RUN);
}

/* The end of a child, and those requests to stop that we were not started to ignore. */
static sigset_t signals_to_await(void)
{
    static const int STOPS[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(STOPS); i++) {
        struct sigaction action;
        if (sigaction(STOPS[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&set, STOPS[i]);
        }
    }
    return set;
}

/* The child is left unreaped, so that its number cannot pass to another group. */
static bool has_ended(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/* Returns 0 once the child has ended, -1 at the deadline, or else the signal that came. */
static int await(pid_t child, const sigset_t *awaited, uint64_t deadline_ns)
{
    while (!has_ended(child)) {
        uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
        if (now_ns >= deadline_ns) {
            return -1;
        }
        uint64_t left_ns = deadline_ns - now_ns < NS_PER_S ? deadline_ns - now_ns : NS_PER_S;
        struct timespec left = {(time_t)(left_ns / NS_PER_S), (long)(left_ns % NS_PER_S)};
        int number = sigtimedwait(awaited, NULL, &left);
        if (number > 0 && number != SIGCHLD) {
            return number;
        }
    }
    return 0;
}

static job_result see_through(pid_t child, const sigset_t *awaited, uint64_t timeout_ns)
{
    int cause =
        await(child, awaited, timeout_ns ? clock_now_ns(CLOCK_MONOTONIC) + timeout_ns : UINT64_MAX);
    job_result result = {.timed_out = cause<0, .interruption = cause> 0 ? cause : 0};
    if (cause != 0) {
        kill(-child, SIGTERM);
        cause = await(child, awaited, clock_now_ns(CLOCK_MONOTONIC) + GRACE_NS);
        result.interruption = cause > 0 ? cause : result.interruption;
        kill(-child, SIGKILL);
    }
    int status = 0;
    waitpid(child, &status, 0);
    result.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    result.exit_status = result.signal ? SIGNAL_BASE + result.signal : WEXITSTATUS(status);
    return result;
}

static bool start(const job_options *options, const int files[2], job_result *result, error *err)
{
    sigset_t awaited = signals_to_await();
    sigset_t before;
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    pid_t child = fork();
    if (child == 0) {
        become(options, files, &before);
    }
    if (child < 0) {
        error_set_errno(err, "cannot start %s", options->command->items[0]);
    } else {
        setpgid(child, child);
        *result = see_through(child, &awaited, options->timeout_ns);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return child > 0;
}

/* A new file, since a job that an earlier attempt left behind may still write to the old one. */
static int create(const char *path, error *err)
{
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) {
        error_set_errno(err, "cannot write %s", path);
    }
    return fd;
}

bool job_run(const job_options *options, job_result *result, error *err)
{
    int files[2] = {create(options->output_path, err), -1};
    if (files[0] < 0) {
        return false;
    }
    files[1] = options->errors_path ? create(options->errors_path, err) : files[0];
    bool has_run = files[1] >= 0 && start(options, files, result, err);
    if (files[1] >= 0 && files[1] != files[0]) {
        close(files[1]);
    }
    close(files[0]);
    return has_run;
}

char *job_describe_end(const job_result *result, uint64_t timeout_ns)
{
    if (result->timed_out) {
        return text_format("timed out after %.3g s", clock_seconds(timeout_ns));
    }
    return result->signal
               ? text_format("died of signal %d (%s)", result->signal, strsignal(result->signal))
               : text_format("exited with status %d", result->exit_status);
}

/* The first line that speaks of an error, or else the last that has words. */
char *job_find_complaint(const char *path)
{
    FILE *file = fopen(path, "re");
    char *found = NULL;
    char line[COMPLAINT_LENGTH];
    for (int i = 0; file && i < LINES_SEARCHED && fgets(line, sizeof line, file); i++) {
        if (strpbrk(line, "abcdefghijklmnopqrstuvwxyz")) {
            free(found);
            found = text_copy_span(line, strcspn(line, "\r\n"));
            if (strcasestr(line, "error")) {
                break;
            }
        }
    }
    if (file) {
        fclose(file);
    }
    return found;
}
