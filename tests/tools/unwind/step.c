/* Usage: unwind-step start|marked|qemu LIMIT PROGRAM...
 * Runs a program one instruction at a time, keeps the true stack from its calls and returns, and
 * unwinds at every instruction. `start` begins at the first instruction. `marked` covers the part
 * between two SIGUSR2, and so does `qemu`, for an aarch64 program. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "snapshot.h"

/* gdb's remote protocol has signal numbers of its own. */
enum { GDB_SIGUSR1 = 30, GDB_SIGUSR2 = 31, PACKET_LIMIT = 2048, PRINT_LIMIT = 10 };
enum { TRAMPOLINE_SIZE = 9, QEMU_VECTOR_GRANULES = 8 };

#define QEMU_SOCKET "qemu.socket"

typedef struct {
    tracee child;
    FILE *from_qemu; /* NULL under ptrace */
    unwind_frame frame;
    /* The callers, the outermost first. */
    stack_entry callers[DEPTH_LIMIT];
    size_t depth;
    process_address trampoline;
    uint64_t counts[3];
} stepper;

enum { COMPLETE, TRUNCATED, WRONG };

static void ask_qemu(stepper *state, const char *request, char *reply)
{
    unsigned sum = 0;
    for (const char *letter = request; *letter; letter++) {
        sum += (unsigned char)*letter;
    }
    char *packet = text_format("$%s#%02x", request, sum & 0xff);
    require(file_write_all(fileno(state->from_qemu), packet, strlen(packet)), "write to qemu");
    free(packet);
    require(fscanf(state->from_qemu, "%*[+]$%2047[^#]#%*2c", reply) == 1, "read from qemu");
    require(file_write_all(fileno(state->from_qemu), "+", 1) || reply[0] == 'W', "write to qemu");
}

static int resume_qemu(stepper *state, bool is_step, int signal)
{
    char reply[PACKET_LIMIT] = "";
    ask_qemu(state, !is_step ? "c" : signal ? "vCont;S1e" : "s", reply);
    if (reply[0] != 'T') {
        return 0;
    }
    long number = strtol((char[]){reply[1], reply[2], 0}, NULL, 16);
    ask_qemu(state, "g", reply);
    uint64_t words[33];
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        char digits[17] = "";
        memcpy(digits, reply + 16 * i, 16);
        words[i] = __builtin_bswap64(strtoull(digits, NULL, 16));
    }
    state->frame = frame_of_aarch64(words);
    state->frame.vector_granules = QEMU_VECTOR_GRANULES;
    return number == GDB_SIGUSR1 ? SIGUSR1 : number == GDB_SIGUSR2 ? SIGUSR2 : (int)number;
}

static int wait_for_stop(stepper *state)
{
    int status = 0;
    require(waitpid(state->child.pid, &status, 0) > 0, "waitpid");
    return WIFSTOPPED(status) && read_native_frame(state->child.pid, &state->frame)
               ? WSTOPSIG(status)
               : 0;
}

/* Returns the signal of the next stop, or 0 at the end. Only SIGUSR1 is ever delivered. */
static int resume(stepper *state, bool is_step, int signal)
{
    if (state->from_qemu) {
        return resume_qemu(state, is_step, signal);
    }
    ptrace(is_step ? PTRACE_SINGLESTEP : PTRACE_CONT, state->child.pid, NULL,
           as_pointer((uint64_t)signal));
    return wait_for_stop(state);
}

static void connect_to_qemu(stepper *state)
{
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = QEMU_SOCKET};
    for (int tries = 0; connect(fd, (struct sockaddr *)&address, sizeof address) != 0; tries++) {
        require(tries < 2000, "connect to qemu");
        usleep(5000);
    }
    unlink(QEMU_SOCKET);
    state->from_qemu = fdopen(fd, "r");
}

static void launch(stepper *state, bool is_emulated, char **command)
{
    state->child.isa = is_emulated ? ISA_AARCH64 : NATIVE_ISA;
    state->child.pid = fork();
    require(state->child.pid >= 0, "fork");
    if (state->child.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (is_emulated) {
            execlp("qemu-aarch64", "qemu-aarch64", "-cpu", "max,pauth-impdef=on,sve512=on", "-g",
                   QEMU_SOCKET, command[0], NULL);
        } else if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0) {
            execvp(command[0], command);
        }
        require(false, command[0]);
    }
    if (is_emulated) {
        connect_to_qemu(state);
    } else {
        require(wait_for_stop(state) == SIGTRAP, "start");
    }
}

static stack_entry position(const stepper *state)
{
    return (stack_entry){state->frame.pc,
                         state->frame.values[unwind_stack_register(state->child.isa)]};
}

static bool is_same(stack_entry a, stack_entry b)
{
    return a.pc == b.pc && a.stack_pointer == b.stack_pointer;
}

static void push_caller(stepper *state, stack_entry caller)
{
    require(state->depth < DEPTH_LIMIT, "too deep");
    state->callers[state->depth++] = caller;
}

static void check(stepper *state)
{
    call_stack stack;
    tracee_unwind(&state->child, state->frame, &stack);
    bool is_whole = stack.count == state->depth + 1;
    int verdict = stack.outcome == UNWIND_OUTERMOST ? (is_whole ? COMPLETE : WRONG) : TRUNCATED;
    for (size_t i = 1; i < stack.count; i++) {
        if (i > state->depth || !is_same(stack.entries[i], state->callers[state->depth - i])) {
            verdict = WRONG;
        }
    }
    if (state->counts[verdict]++ < PRINT_LIMIT && verdict != COMPLETE) {
        tracee_print_stack(&state->child, verdict == WRONG ? "wrong" : "truncated", &stack);
    }
}

/* The handler is about to start, as if the trampoline had called it. */
static void note_handler(stepper *state, stack_entry interrupted)
{
    /* qemu has run one instruction, which may have signed x30 or moved sp. x1 points to siginfo. */
    stack_entry trampoline = {state->frame.values[30] & (UINT64_MAX >> 16), state->frame.values[1]};
    if (state->child.isa == ISA_X86_64) {
        trampoline = position(state);
        tracee_read(&state->child, trampoline.stack_pointer, &trampoline.pc, sizeof trampoline.pc);
        trampoline.stack_pointer += sizeof trampoline.pc;
    }
    push_caller(state, interrupted);
    push_caller(state, trampoline);
    state->trampoline = trampoline.pc;
}

static bool step_once(stepper *state)
{
    stack_entry before = position(state);
    uint8_t code[16];
    instruction next = {0};
    instruction_decode(state->child.isa, code,
                       tracee_read(&state->child, before.pc, code, sizeof code), before.pc, &next);
    int signal = resume(state, true, 0);
    if (signal == SIGUSR1) {
        before = position(state);
        signal = resume(state, true, signal);
        note_handler(state, before);
    } else if (instruction_is_call(&next)) {
        push_caller(state, (stack_entry){instruction_end(&next), before.stack_pointer});
    } else if (before.pc - state->trampoline < TRAMPOLINE_SIZE) {
        state->depth -= state->frame.pc - state->trampoline >= TRAMPOLINE_SIZE;
    } else if (state->depth > 0 && is_same(state->callers[state->depth - 1], position(state))) {
        state->depth--;
    }
    return signal == SIGTRAP;
}

/* The calls before the mark were not seen. A fault in them shows when they fail to return. */
static void run_to_mark(stepper *state)
{
    require(resume(state, false, 0) == SIGUSR2, "no mark");
    call_stack stack;
    tracee_unwind(&state->child, state->frame, &stack);
    for (size_t i = stack.count - 1; i > 0; i--) {
        push_caller(state, stack.entries[i]);
    }
}

int main(int argc, char **argv)
{
    uint64_t limit = 0;
    require(argc > 3 && text_to_unsigned(argv[2], &limit), "usage");
    stepper state = {0};
    launch(&state, text_equal(argv[1], "qemu"), argv + 3);
    if (!text_equal(argv[1], "start")) {
        run_to_mark(&state);
    }
    uint64_t steps = 0;
    do {
        check(&state);
    } while (++steps < limit && step_once(&state));
    kill(state.child.pid, SIGKILL);
    waitpid(state.child.pid, NULL, 0);
    print_count("complete", state.counts[COMPLETE]);
    print_count("truncated", state.counts[TRUNCATED]);
    print_count("wrong", state.counts[WRONG]);
    tracee_finish(&state.child);
    return 0;
}
