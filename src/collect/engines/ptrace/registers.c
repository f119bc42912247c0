#include "collect/engines/ptrace/registers.h"

#include <elf.h>
#include <string.h>
#include <sys/uio.h>

#include "base/memory.h"
#include "collect/engines/ptrace/request.h"

/* Returns the size of the set, or 0. */
static size_t move_set(int request, pid_t tid, unsigned kind, void *set, size_t size)
{
    struct iovec place = {set, size};
    return request_make(request, tid, kind, (uintptr_t)&place) == 0 ? place.iov_len : 0;
}

bool registers_read(pid_t tid, registers *state)
{
    size_t size = move_set(PTRACE_GETREGSET, tid, NT_PRSTATUS, &state->wide, sizeof state->wide);
    state->tid = tid;
    state->is_32_bit = size < sizeof state->wide;
    return size > 0;
}

bool registers_write(const registers *state)
{
    struct user_regs_struct wide = state->wide;
    return move_set(PTRACE_SETREGSET, state->tid, NT_PRSTATUS, &wide, sizeof wide) > 0;
}

static bool plant_code(const registers *state, const void *code, size_t size)
{
    bool is_planted = !state->is_32_bit;
    for (size_t at = 0; is_planted && at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const uint8_t *)code + at, sizeof word);
        is_planted = request_make(PTRACE_POKETEXT, state->tid, registers_pc(state) + at, word) == 0;
    }
    return is_planted && registers_write(state);
}

#if defined(__x86_64__)
enum {
    NARROW_CALL = 11,
    NARROW_PC = 12,
    NARROW_SP = 15,
    CALL_LENGTH = 2,
    RESUME_FLAG = 1 << 16,
    /* The kernel's own errors, from ERESTARTSYS to ERESTART_RESTARTBLOCK. */
    FIRST_RESTART_ERROR = 512,
    LAST_RESTART_ERROR = 516,
};

process_address registers_pc(const registers *state)
{
    return state->is_32_bit ? state->narrow[NARROW_PC] : state->wide.rip;
}

process_address registers_sp(const registers *state)
{
    return state->is_32_bit ? state->narrow[NARROW_SP] : state->wide.rsp;
}

void registers_fill_frame(const registers *state, unwind_frame *frame)
{
    const struct user_regs_struct *r = &state->wide;
    *frame =
        (unwind_frame){.pc = registers_pc(state),
                       .is_interrupted = true,
                       .known = state->is_32_bit ? 0 : UINT16_MAX,
                       .values = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp,
                                  r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15}};
}

process_address registers_strip(process_address address)
{
    return address;
}

/* `rep movs` and its kin: after any prefixes of size, an opcode from `movsb` to `scas`. */
static bool is_at_string_loop(const registers *state)
{
    uint8_t code[4] = {0};
    request_read(state->tid, state->wide.rip, code, sizeof code);
    bool repeats = false;
    size_t at = 0;
    for (; at + 1 < sizeof code && code[at] >> 4 != 0xa; at++) {
        bool is_repeat = (code[at] | 1) == 0xf3;
        if (!is_repeat && code[at] != 0x66 && code[at] >> 4 != 4) {
            return false;
        }
        repeats |= is_repeat;
    }
    return repeats && code[at] >> 4 == 0xa;
}

thread_place registers_place(const registers *state)
{
    if (state->is_32_bit) {
        return (int32_t)state->narrow[NARROW_CALL] < 0 ? IN_OWN_CODE : AFTER_CALL;
    }
    if ((int64_t)state->wide.orig_rax >= 0) {
        uint64_t cause = -state->wide.rax;
        return cause >= FIRST_RESTART_ERROR && cause <= LAST_RESTART_ERROR ? BEFORE_REPEATED_CALL
                                                                           : AFTER_CALL;
    }
    /* The CPU sets this flag at a fault, and at an interrupt only within a string loop. */
    return state->wide.eflags & RESUME_FLAG && !is_at_string_loop(state) ? AFTER_FAULT
                                                                         : IN_OWN_CODE;
}

system_call registers_call(const registers *state)
{
    return (system_call){.number = state->is_32_bit ? -1 : (long)state->wide.orig_rax,
                         .result = (int64_t)state->wide.rax};
}

bool registers_read_arguments(const registers *state, system_call *call)
{
    const struct user_regs_struct *r = &state->wide;
    memcpy(call->arguments, (uint64_t[]){r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9},
           sizeof call->arguments);
    return !state->is_32_bit;
}

void registers_set_result(registers *state, int64_t result)
{
    state->wide.rax = (uint64_t)result;
}

void registers_rewind(registers *state, const system_call *call)
{
    struct user_regs_struct *r = &state->wide;
    unsigned long long *places[] = {&r->rdi, &r->rsi, &r->rdx, &r->r10, &r->r8, &r->r9};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        *places[i] = call->arguments[i];
    }
    r->rax = (uint64_t)call->number;
    r->rip -= CALL_LENGTH;
}

bool registers_plant_exec(registers *state, const process_address arguments[3])
{
    static const uint8_t code[24] = {
        0xb8, 59,  0, 0, 0, 0x0f, 0x05, /* mov $SYS_execve, %eax; syscall */
        0xbf, 126, 0, 0, 0,             /* mov $126, %edi */
        0xb8, 231, 0, 0, 0, 0x0f, 0x05, /* mov $SYS_exit_group, %eax; syscall */
    };
    state->wide.rdi = arguments[0];
    state->wide.rsi = arguments[1];
    state->wide.rdx = arguments[2];
    return plant_code(state, code, sizeof code);
}

#elif defined(__aarch64__)
enum { NARROW_SP = 13, NARROW_PC = 15, CALL_LENGTH = 4, NUMBER_REGISTER = 8, ADDRESS_BITS = 48 };

static const uint32_t SVC = 0xd4000001;

process_address registers_pc(const registers *state)
{
    return state->is_32_bit ? state->narrow[NARROW_PC] : state->wide.pc;
}

process_address registers_sp(const registers *state)
{
    return state->is_32_bit ? state->narrow[NARROW_SP] : state->wide.sp;
}

void registers_fill_frame(const registers *state, unwind_frame *frame)
{
    *frame = (unwind_frame){.pc = registers_pc(state),
                            .is_interrupted = true,
                            .known = state->is_32_bit ? 0 : UINT32_MAX};
    memcpy(frame->values, state->wide.regs, sizeof state->wide.regs);
    frame->values[unwind_stack_register(ISA_AARCH64)] = state->wide.sp;
}

process_address registers_strip(process_address address)
{
    return address & ((UINT64_C(1) << ADDRESS_BITS) - 1);
}

/* The kernel forgets the call before it stops a thread, so only the code can tell. */
thread_place registers_place(const registers *state)
{
    uint32_t code[2] = {0};
    if (!state->is_32_bit) {
        request_read(state->tid, state->wide.pc - CALL_LENGTH, code, sizeof code);
    }
    return code[1] == SVC ? BEFORE_REPEATED_CALL : code[0] == SVC ? AFTER_CALL : IN_OWN_CODE;
}

system_call registers_call(const registers *state)
{
    return (system_call){.number = state->is_32_bit ? -1 : (long)state->wide.regs[NUMBER_REGISTER],
                         .result = (int64_t)state->wide.regs[0]};
}

bool registers_read_arguments(const registers *state, system_call *call)
{
    memcpy(call->arguments, state->wide.regs, sizeof call->arguments);
    return !state->is_32_bit;
}

void registers_set_result(registers *state, int64_t result)
{
    state->wide.regs[0] = (uint64_t)result;
}

void registers_rewind(registers *state, const system_call *call)
{
    memcpy(state->wide.regs, call->arguments, sizeof call->arguments);
    state->wide.regs[NUMBER_REGISTER] = (uint64_t)call->number;
    state->wide.pc -= CALL_LENGTH;
}

bool registers_plant_exec(registers *state, const process_address arguments[3])
{
    const uint32_t code[] = {
        0xaa0303e0, 0xd2801ba8, SVC, /* mov x0, x3; mov x8, #SYS_execve */
        0xd2800fc0, 0xd2800bc8, SVC, /* mov x0, #126; mov x8, #SYS_exit_group */
    };
    /* The exec that is ending has yet to put its result in x0. */
    state->wide.regs[3] = arguments[0];
    state->wide.regs[1] = arguments[1];
    state->wide.regs[2] = arguments[2];
    return plant_code(state, code, sizeof code);
}
#else
#error "loopscope records on x86-64 and aarch64"
#endif
