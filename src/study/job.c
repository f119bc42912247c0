#include "study/job.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "machine/proc.h"

enum { DEADLINE = -1 };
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

/* The child is left unreaped, so that its number cannot pass to another group. Orphans are not. */
static bool has_ended(pid_t child)
{
    for (;;) {
        siginfo_t info = {0};
        if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == child) {
            return true;
        }
        if (info.si_pid == 0) {
            return false;
        }
        waitpid(info.si_pid, NULL, 0);
    }
}

/* Returns 0 once the child has ended, DEADLINE, or else the signal that came. */
static int await(pid_t child, const sigset_t *awaited, uint64_t deadline_ns)
{
    while (!has_ended(child)) {
        uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
        if (now_ns >= deadline_ns) {
            return DEADLINE;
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

/* Launchers give their ranks groups of their own. Each process that dies leaves its children to us,
 * so this goes on until there are none. */
static void kill_orphans(void)
{
    for (bool has_killed = proc_is_usable(); has_killed;) {
        has_killed = false;
        text_list names = {0};
        file_list_directory("/proc", &names);
        for (size_t i = 0; i < names.count; i++) {
            uint64_t pid = 0;
            if (text_to_unsigned(names.items[i], &pid) && proc_parent((pid_t)pid) == getpid() &&
                kill((pid_t)pid, SIGKILL) == 0) {
                waitpid((pid_t)pid, NULL, 0);
                has_killed = true;
            }
        }
        text_list_free(&names);
    }
}

static job_result see_through(pid_t child, const sigset_t *awaited, uint64_t timeout_ns)
{
    int cause =
        await(child, awaited, timeout_ns ? clock_now_ns(CLOCK_MONOTONIC) + timeout_ns : UINT64_MAX);
    job_result result = {.timed_out = cause == DEADLINE};
    result.interruption = result.timed_out ? 0 : cause;
    if (cause != 0) {
        kill(-child, SIGTERM);
        int next = await(child, awaited, clock_now_ns(CLOCK_MONOTONIC) + GRACE_NS);
        result.interruption = next > 0 ? next : result.interruption;
        kill(-child, SIGKILL);
    }
    int status = 0;
    waitpid(child, &status, 0);
    if (cause != 0) {
        kill_orphans();
    }
    result.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    result.exit_status = result.signal ? SIGNAL_BASE + result.signal : WEXITSTATUS(status);
    return result;
}

typedef struct {
    const job_options *options;
    int files[2]; /* for its output and its errors */
    int lock;
    sigset_t awaited;
    sigset_t mask; /* as it was before */
} launch;

/* The job's parent, which outlives a SIGKILL to us or our group. Exits with errno. */
__attribute__((noreturn)) static void guard(launch *job, job_result *result)
{
    close(job->lock);
    sigaddset(&job->awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &job->awaited, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    setpgid(0, 0);
    pid_t child = fork();
    if (child == 0) {
        become(job->options, job->files, &job->mask);
    }
    if (child < 0) {
        _exit(errno);
    }
    setpgid(child, child);
    *result = see_through(child, &job->awaited, job->options->timeout_ns);
    _exit(0);
}

/* Leaves the cause of a failure in errno. */
static bool await_guard(pid_t child, const launch *job, job_result *shared)
{
    int interruption = 0;
    for (int cause = 0; (cause = await(child, &job->awaited, UINT64_MAX)) > 0;) {
        interruption = cause;
        kill(child, SIGTERM);
    }
    int status = 0;
    waitpid(child, &status, 0);
    shared->interruption = interruption ? interruption : shared->interruption;
    errno = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
    return status == 0;
}

static bool start(launch *job, job_result *result, error *err)
{
    job->awaited = signals_to_await();
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &job->awaited, &job->mask);
    job_result *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        guard(job, shared);
    }
    bool has_run = (child > 0 && await_guard(child, job, shared)) ||
                   error_set_errno(err, "cannot run %s", job->options->command->items[0]);
    if (shared != MAP_FAILED) {
        *result = *shared;
        munmap(shared, sizeof *shared);
    }
    sigprocmask(SIG_SETMASK, &job->mask, NULL);
    return has_run;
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

bool job_run(const job_options *options, int lock, job_result *result, error *err)
{
    launch job = {options, {create(options->output_path, err), -1}, .lock = lock};
    int *files = job.files;
    if (files[0] < 0) {
        return false;
    }
    files[1] = options->errors_path ? create(options->errors_path, err) : files[0];
    bool has_run = files[1] >= 0 && start(&job, result, err);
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
            if (strcasestr(line, "error:") || strstr(line, "Error") ||
                strstr(line, "undefined ref")) {
                break;
            }
        }
    }
    if (file) {
        fclose(file);
    }
    return found;
}
