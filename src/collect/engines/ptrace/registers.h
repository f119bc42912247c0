/* The registers of a stopped thread, on the architecture that we run on. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_REGISTERS_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_REGISTERS_H

#include <sys/types.h>
#include <sys/user.h>

#include "unwind/unwind.h"

enum { CALL_ARGUMENT_COUNT = 6 };

/* Whether a call's result takes the register of its first argument, of which the kernel shows a
 * tracer no copy. Then only a stop at the call's entry tells what it was. */
#ifdef __aarch64__
enum { RESULT_REPLACES_ARGUMENT = true };
#else
enum { RESULT_REPLACES_ARGUMENT = false };
#endif

typedef struct {
    pid_t tid;
    bool is_32_bit; /* then only the program counter, the stack pointer and the place are known */
    union {
        struct user_regs_struct wide;
        uint32_t narrow[sizeof(struct user_regs_struct) / sizeof(uint32_t)];
    };
} registers;

typedef struct {
    long number; /* -1 in a 32-bit program, whose numbers are others */
    uint64_t arguments[CALL_ARGUMENT_COUNT];
    int64_t result;
} system_call;

typedef enum {
    IN_OWN_CODE,
    AFTER_FAULT, /* known on x86-64 only */
    AFTER_CALL,
    BEFORE_REPEATED_CALL, /* it was cut short, and the kernel will make it again */
} thread_place;

bool registers_read(pid_t tid, registers *state);
bool registers_write(const registers *state);

process_address registers_pc(const registers *state);
process_address registers_sp(const registers *state);
void registers_fill_frame(const registers *state, unwind_frame *frame);

/* A return address from the stack, without its authentication code. */
process_address registers_strip(process_address address);

/* What the thread was doing when a signal or an interrupt stopped it. */
thread_place registers_place(const registers *state);

/* At a call: its number and its result. The arguments are not had in a 32-bit program. */
system_call registers_call(const registers *state);
bool registers_read_arguments(const registers *state, system_call *call);

/* These two change the registers of a thread that is after a call. The second takes it back to the
 * instruction, to make `call` there. */
void registers_set_result(registers *state, int64_t result);
void registers_rewind(registers *state, const system_call *call);

/* Makes a thread that is stopped at the end of an exec call execve() with these three arguments. It
 * exits with status 126 if that fails. */
bool registers_plant_exec(registers *state, const process_address arguments[3]);

#endif
