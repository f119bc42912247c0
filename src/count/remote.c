#include "count/remote.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "collect/engines/ptrace/request.h"
#include "machine/proc.h"

enum { CALL_INSTRUCTION = 0x050f, CALL_LENGTH = 2, PATIENCE_NS = 10 * 1000 * 1000 };

#ifdef __x86_64__
bool remote_is_available(void)
{
    return true;
}

bool remote_set_slab(pid_t tid, process_address slab)
{
    return request_make(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, gs_base), slab) ==
           0;
}

bool remote_has_started_up(const registers *state)
{
    return state->wide.fs_base != 0;
}

static void skip_call_instruction(registers *state)
{
    state->wide.rip += CALL_LENGTH;
}
#else
bool remote_is_available(void)
{
    return false;
}

bool remote_set_slab(pid_t tid, process_address slab)
{
    (void)tid, (void)slab;
    return false;
}

bool remote_has_started_up(const registers *state)
{
    (void)state;
    return true;
}

static void skip_call_instruction(registers *state)
{
    (void)state;
}
#endif

bool remote_finished_call(const registers *state, system_call *call)
{
    *call = registers_call(state);
    return call->result != -ENOSYS && registers_read_arguments(state, call);
}

/* The status of its next stop, or -1. An end or an exec is left for the main loop to find. The
 * kernel tells of a first thread's end only after that of the others, so a plain wait could hang.
 */
static int await_stop(pid_t tid)
{
    sigset_t news;
    sigemptyset(&news);
    sigaddset(&news, SIGCHLD);
    siginfo_t stop = {0};
    while (waitid(P_PID, (id_t)tid, &stop, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) == 0 &&
           !stop.si_pid) {
        if (sigtimedwait(&news, NULL, &(struct timespec){0, PATIENCE_NS}) < 0 &&
            !proc_number(tid, "status", "VmSize", 10)) {
            return -1;
        }
    }
    if (!stop.si_pid || stop.si_code != CLD_TRAPPED || stop.si_status >> 8 == PTRACE_EVENT_EXEC) {
        return -1;
    }
    waitid(P_PID, (id_t)tid, &(siginfo_t){0}, WSTOPPED | WNOHANG | __WALL);
    return stop.si_status;
}

/* SIGSTOP cannot be blocked. The thread works on through such a stop, and joins it afterwards. */
static bool run_through_call(pid_t tid)
{
    bool must_stop = false;
    int signal = 0;
    for (int call_stops = 0; call_stops < 2;) {
        request_make(PTRACE_SYSCALL, tid, 0, (uint64_t)signal);
        int status = await_stop(tid);
        if (status < 0) {
            return false;
        }
        call_stops += status == CALL_STOP;
        must_stop |= status >> 8 == PTRACE_EVENT_STOP;
        signal = status < NSIG ? status : 0;
    }
    return !must_stop || request_make(PTRACE_INTERRUPT, tid, 0, 0) == 0;
}

/* The thread is just past an instruction that makes a call. */
static int64_t call_again(registers state, long number, const uint64_t *arguments)
{
    system_call call = {.number = number};
    for (size_t i = 0; i < CALL_ARGUMENT_COUNT; i++) {
        call.arguments[i] = arguments[i];
    }
    registers_rewind(&state, &call);
    uint64_t mask = 0;
    uint64_t all = UINT64_MAX;
    pid_t tid = state.tid;
    bool is_done = request_make(PTRACE_GETSIGMASK, tid, sizeof mask, (uintptr_t)&mask) == 0 &&
                   request_make(PTRACE_SETSIGMASK, tid, sizeof all, (uintptr_t)&all) == 0 &&
                   registers_write(&state) && run_through_call(tid) &&
                   request_make(PTRACE_SETSIGMASK, tid, sizeof mask, (uintptr_t)&mask) == 0 &&
                   registers_read(tid, &state);
    return is_done ? registers_call(&state).result : -ESRCH;
}

/* An exec leaves no such instruction behind, so the first one of the program is lent. */
static int64_t call_after_exec(registers state, long number, const uint64_t *arguments)
{
    process_address start = registers_pc(&state);
    uint64_t word = 0;
    if (request_make(PTRACE_PEEKTEXT, state.tid, start, (uintptr_t)&word) != 0 ||
        request_make(PTRACE_POKETEXT, state.tid, start, CALL_INSTRUCTION) != 0) {
        return -errno;
    }
    skip_call_instruction(&state);
    int64_t result = call_again(state, number, arguments);
    request_make(PTRACE_POKETEXT, state.tid, start, word);
    return result;
}

int64_t remote_call(const registers *state, long number,
                    const uint64_t arguments[CALL_ARGUMENT_COUNT])
{
    int64_t result = registers_call(state).number == SYS_mmap
                         ? call_again(*state, number, arguments)
                         : call_after_exec(*state, number, arguments);
    return result != -ESRCH && registers_write(state) ? result : -ESRCH;
}
