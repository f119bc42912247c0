/* Usage: unwind-sample COUNT PROGRAM...
 * Once the program has raised SIGUSR2, stops its threads COUNT times in all, and unwinds each
 * snapshot both with our rules and with libdw's unwinder. */
#include <elfutils/libdwfl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "snapshot.h"

enum { PRINT_LIMIT = 10, PAUSE_US = 100 };
enum { SAME, DIFFERENT, NOT_COMPARED, VERDICTS };

typedef struct {
    tracee child;
    unwind_frame frame;
    Dwfl *oracle;
    call_stack theirs;
    uint64_t taken;
    uint64_t complete;
    uint64_t counts[VERDICTS];
} sampler;

static pid_t next_thread(Dwfl *oracle, void *state, void **thread)
{
    (void)oracle;
    bool is_first = *thread == NULL;
    *thread = state;
    return is_first ? ((sampler *)state)->child.pid : 0;
}

static bool read_memory(Dwfl *oracle, Dwarf_Addr address, Dwarf_Word *word, void *state)
{
    (void)oracle;
    return tracee_read_word(&((sampler *)state)->child, address, word);
}

static bool set_registers(Dwfl_Thread *thread, void *state)
{
    const unwind_frame *frame = &((sampler *)state)->frame;
    dwfl_thread_state_register_pc(thread, frame->pc);
    return NATIVE_ISA == ISA_AARCH64 ? dwfl_thread_state_registers(thread, 0, 32, frame->values)
                                     : dwfl_thread_state_registers(thread, 0, 16, frame->values) &&
                                           dwfl_thread_state_registers(thread, 16, 1, &frame->pc);
}

/* libdw's own search would ask debuginfod. */
static int find_no_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                              const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)user, (void)name, (void)base, (void)path, (void)link, (void)checksum;
    *found = NULL;
    return -1;
}

static void start_oracle(sampler *state)
{
    static const Dwfl_Callbacks FILES = {.find_elf = dwfl_linux_proc_find_elf,
                                         .find_debuginfo = find_no_debug_file};
    static const Dwfl_Thread_Callbacks THREADS = {.next_thread = next_thread,
                                                  .memory_read = read_memory,
                                                  .set_initial_registers = set_registers};
    state->oracle = dwfl_begin(&FILES);
    require(state->oracle && dwfl_linux_proc_report(state->oracle, state->child.pid) == 0 &&
                dwfl_report_end(state->oracle, NULL, NULL) == 0 &&
                dwfl_attach_state(state->oracle, NULL, state->child.pid, &THREADS, state),
            "libdw");
}

static int note_frame(Dwfl_Frame *frame, void *argument)
{
    call_stack *stack = argument;
    if (stack->count == DEPTH_LIMIT ||
        !dwfl_frame_pc(frame, &stack->entries[stack->count].pc, NULL)) {
        return DWARF_CB_ABORT;
    }
    stack->count++;
    return DWARF_CB_OK;
}

static int unwind_thread(Dwfl_Thread *thread, void *stack)
{
    dwfl_thread_getframes(thread, note_frame, stack);
    return DWARF_CB_OK;
}

static void compare(sampler *state)
{
    call_stack ours;
    tracee_unwind(&state->child, state->frame, &ours);
    state->theirs.count = 0;
    dwfl_getthreads(state->oracle, unwind_thread, &state->theirs);
    int verdict = ours.count == state->theirs.count ? SAME : DIFFERENT;
    for (size_t i = 0; verdict == SAME && i < ours.count; i++) {
        verdict = ours.entries[i].pc == state->theirs.entries[i].pc ? SAME : DIFFERENT;
    }
    verdict = verdict == DIFFERENT && ours.has_derived ? NOT_COMPARED : verdict;
    state->taken++;
    state->complete += ours.outcome == UNWIND_OUTERMOST;
    if (state->counts[verdict]++ < PRINT_LIMIT && verdict == DIFFERENT) {
        tracee_print_stack(&state->child, "ours", &ours);
        tracee_print_stack(&state->child, "libdw", &state->theirs);
    } else if (ours.outcome != UNWIND_OUTERMOST && state->taken - state->complete < PRINT_LIMIT) {
        tracee_print_stack(&state->child, "truncated", &ours);
    }
}

static void sample_thread(sampler *state, pid_t thread)
{
    int status = 0;
    require(ptrace(PTRACE_SEIZE, thread, NULL, NULL) == 0 &&
                ptrace(PTRACE_INTERRUPT, thread, NULL, NULL) == 0 &&
                waitpid(thread, &status, __WALL) == thread && WIFSTOPPED(status) &&
                read_native_frame(thread, &state->frame),
            "stop a thread");
    compare(state);
    bool is_delivery = status >> 16 == 0;
    ptrace(PTRACE_DETACH, thread, NULL, as_pointer(is_delivery ? WSTOPSIG(status) : 0));
}

static void run_to_mark(sampler *state, char **command)
{
    pid_t pid = state->child.pid = fork();
    require(pid >= 0, "fork");
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execvp(command[0], command);
        require(false, command[0]);
    }
    for (int status = 0; WSTOPSIG(status) != SIGUSR2;) {
        require(waitpid(pid, &status, 0) == pid && WIFSTOPPED(status), "no mark");
        ptrace(WSTOPSIG(status) == SIGUSR2 ? PTRACE_DETACH : PTRACE_CONT, pid, NULL, NULL);
    }
}

int main(int argc, char **argv)
{
    uint64_t wanted = 0;
    require(argc > 2 && text_to_unsigned(argv[1], &wanted), "usage");
    sampler state = {.child.isa = NATIVE_ISA};
    run_to_mark(&state, argv + 2);
    start_oracle(&state);
    char *folder = text_format("/proc/%d/task", state.child.pid);
    while (state.taken < wanted) {
        usleep(PAUSE_US);
        text_list threads = {0};
        require(file_list_directory(folder, &threads), folder);
        for (size_t i = 0; i < threads.count; i++) {
            sample_thread(&state, (pid_t)strtol(threads.items[i], NULL, 10));
        }
        text_list_free(&threads);
    }
    free(folder);
    dwfl_end(state.oracle);
    kill(state.child.pid, SIGKILL);
    waitpid(state.child.pid, NULL, 0);
    print_count("taken", state.taken);
    print_count("complete", state.complete);
    print_count("same", state.counts[SAME]);
    print_count("different", state.counts[DIFFERENT]);
    tracee_finish(&state.child);
    return 0;
}
