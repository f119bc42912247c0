/* Usage: refuse CALLS PROGRAM [ARGUMENTS]
 * Runs a program under a seccomp filter of its own, as a container would. CALLS names some of
 * perf, ptrace and readv (process_vm_readv), which then fail with EPERM. With the word "enosys" in
 * it they fail with that, and with "kill" they end the caller. For example: perf,ptrace */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RULE(word, call)                                                                           \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),                                               \
        BPF_STMT(BPF_RET | BPF_K, strstr(words[1], word) ? refusal : SECCOMP_RET_ALLOW)

int main(int count, char **words)
{
    if (count < 3) {
        fputs("usage: refuse CALLS PROGRAM [ARGUMENTS]\n", stderr);
        return 2;
    }
    unsigned refusal = strstr(words[1], "kill")     ? SECCOMP_RET_KILL_PROCESS
                       : strstr(words[1], "enosys") ? SECCOMP_RET_ERRNO | ENOSYS
                                                    : SECCOMP_RET_ERRNO | EPERM;
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        RULE("perf", SYS_perf_event_open),
        RULE("ptrace", SYS_ptrace),
        RULE("readv", SYS_process_vm_readv),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof rules[0], rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) {
        execvp(words[2], words + 2);
    }
    perror("refuse");
    return 127;
}
