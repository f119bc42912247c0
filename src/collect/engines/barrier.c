#include "collect/engines/barrier.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "machine/proc.h"

enum {
    KILLED_BY_FILTER = -1, /* in the place of an errno */
    OPEN_PARANOIA = 2,
    OPEN_PTRACE_SCOPE = 1,
};

bool barrier_has_filter(void)
{
    return prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER;
}

static bool is_refusal(int cause)
{
    return cause == EACCES || cause == EPERM;
}

static barrier filtered(const char *call, int cause, const char *capability)
{
    return (barrier){
        "seccomp",
        cause == KILLED_BY_FILTER
            ? text_format("a seccomp filter kills whoever calls %s", call)
            : text_format("a seccomp filter refuses %s (%s)", call, strerror(cause)),
        text_format("Allow the call in the container's profile, in Docker with --cap-add %s",
                    capability)};
}

/* The causes that both engines share. */
static barrier other_barrier(const char *call, int cause)
{
    if (cause == ENOSYS) {
        return (barrier){"missing-syscall", text_format("this kernel or sandbox has no %s", call),
                         text_copy("Use a Linux kernel that has it, with no emulator in between")};
    }
    char *failure = text_format("%s failed: %s", call, strerror(cause));
    if (cause == EMFILE || cause == ENFILE) {
        return (barrier){"limits", failure, text_copy("Raise the limit with 'ulimit -n'")};
    }
    if (cause == EAGAIN || cause == ENOMEM) {
        return (barrier){"limits", failure, text_copy("Check 'ulimit -u' and the free memory")};
    }
    if (is_refusal(cause)) {
        text_append(&failure, ", probably by a security module such as SELinux or AppArmor");
        return (barrier){"security-module", failure,
                         text_copy("Ask an administrator to allow it in that module's policy")};
    }
    return (barrier){"kernel", failure, text_copy("loopscope needs Linux 4.18 or later")};
}

barrier barrier_of_perf(int cause)
{
    /* The kernel checks the flags before any permission, so only a filter answers otherwise. */
    if (cause == KILLED_BY_FILTER ||
        (barrier_has_filter() && syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 &&
         errno != EINVAL)) {
        return filtered("perf_event_open", cause, "PERFMON");
    }
    long paranoia = proc_kernel_setting("perf_event_paranoid", 0);
    if (is_refusal(cause) && paranoia > OPEN_PARANOIA) {
        return (barrier){"perf_event_paranoid",
                         text_format("perf_event is closed to ordinary users here: "
                                     "kernel.perf_event_paranoid is %ld",
                                     paranoia),
                         text_format("Ask an administrator to set it to %d", OPEN_PARANOIA)};
    }
    return other_barrier("perf_event_open", cause);
}

barrier barrier_of_ptrace(int cause)
{
    /* No process has the id 0, so only a filter gives another answer. */
    if (cause == KILLED_BY_FILTER ||
        (barrier_has_filter() && ptrace(PTRACE_SEIZE, 0, NULL, NULL) < 0 && errno != ESRCH)) {
        return filtered("ptrace", cause, "SYS_PTRACE");
    }
    if (is_refusal(cause) && proc_number(getpid(), "status", "TracerPid", 10)) {
        return (barrier){"traced", text_copy("a debugger or another recorder traces us already"),
                         text_copy("Run loopscope outside it")};
    }
    long scope = proc_kernel_setting("yama/ptrace_scope", 0);
    if (is_refusal(cause) && scope > OPEN_PTRACE_SCOPE) {
        return (barrier){
            "ptrace_scope",
            text_format("ptrace is closed to ordinary users here: kernel.yama.ptrace_scope is %ld",
                        scope),
            text_format("Ask an administrator to set it to %d", OPEN_PTRACE_SCOPE)};
    }
    return other_barrier("ptrace", cause);
}

/* The errno that `attempt` returns in a child. It comes by a pipe, since SIGCHLD may be ignored. */
static int try_in_child(int (*attempt)(void))
{
    int ends[2];
    if (pipe(ends) != 0) {
        return errno;
    }
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        int outcome = attempt();
        _exit(!file_write_all(ends[1], &outcome, sizeof outcome));
    }
    int cause = errno;
    close(ends[1]);
    if (child > 0) {
        cause = read(ends[0], &cause, sizeof cause) == sizeof cause ? cause : KILLED_BY_FILTER;
        waitpid(child, NULL, 0);
    }
    close(ends[0]);
    return cause;
}

static int attempt_perf(void)
{
    struct perf_event_attr clock = {.size = sizeof clock,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0);
    return fd < 0 ? errno : close(fd);
}

barrier barrier_probe_perf(void)
{
    int cause = barrier_has_filter() ? try_in_child(attempt_perf) : attempt_perf();
    return cause ? barrier_of_perf(cause) : (barrier){0};
}

/* The errno of an action on a child that does nothing. */
static int attempt_on_child(bool (*act)(pid_t subject))
{
    int ends[2];
    pid_t subject = pipe(ends) == 0 ? fork() : -1;
    if (subject == 0) {
        close(ends[1]);
        _exit((int)read(ends[0], &(char){0}, 1));
    }
    int cause = subject < 0 || !act(subject) ? errno : 0;
    if (subject > 0) {
        kill(subject, SIGKILL);
        waitpid(subject, NULL, 0);
    }
    return cause;
}

static bool seize(pid_t subject)
{
    return ptrace(PTRACE_SEIZE, subject, NULL, NULL) == 0;
}

static int attempt_ptrace(void)
{
    return attempt_on_child(seize);
}

static bool read_memory(pid_t subject)
{
    struct iovec word = {&subject, sizeof subject};
    return process_vm_readv(subject, &word, 1, &word, 1, 0) >= 0;
}

static int attempt_memory_read(void)
{
    return attempt_on_child(read_memory);
}

barrier barrier_probe_memory_reads(void)
{
    int cause = try_in_child(attempt_memory_read);
    /* Reading nothing needs no permission, so only a filter refuses that. */
    if (cause == KILLED_BY_FILTER ||
        (cause && barrier_has_filter() && process_vm_readv(getpid(), NULL, 0, NULL, 0, 0) < 0)) {
        return filtered("process_vm_readv", cause, "SYS_PTRACE");
    }
    if (is_refusal(cause) && proc_kernel_setting("yama/ptrace_scope", 0) > OPEN_PTRACE_SCOPE) {
        return barrier_of_ptrace(cause);
    }
    return cause ? other_barrier("process_vm_readv", cause) : (barrier){0};
}

barrier barrier_probe_ptrace(void)
{
    if (!proc_is_usable() || access("/proc/self/schedstat", R_OK) != 0) {
        return (barrier){
            "proc", text_copy("the ptrace engine finds no /proc/PID/schedstat for its threads"),
            text_copy("Mount the /proc of this pid namespace, on a kernel with "
                      "CONFIG_SCHED_INFO")};
    }
    int cause = try_in_child(attempt_ptrace);
    return cause ? barrier_of_ptrace(cause) : (barrier){0};
}

bool barrier_report(barrier found, error *err)
{
    bool is_open = !found.code || error_set(err, "%s. %s", found.cause, found.remedy);
    barrier_free(&found);
    return is_open;
}

void barrier_free(barrier *found)
{
    free(found->cause);
    free(found->remedy);
    *found = (barrier){0};
}
