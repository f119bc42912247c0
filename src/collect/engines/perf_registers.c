#include "collect/engines/perf_registers.h"

#include <asm/perf_regs.h>

#if defined(__x86_64__)
enum { PC = PERF_REG_X86_IP };
static const uint64_t GENERAL = 0xffULL << PERF_REG_X86_AX | 0xffULL << PERF_REG_X86_R8;

static unsigned dwarf_number(unsigned number)
{
    static const unsigned low[] = {
        [PERF_REG_X86_AX] = 0, [PERF_REG_X86_DX] = 1, [PERF_REG_X86_CX] = 2, [PERF_REG_X86_BX] = 3,
        [PERF_REG_X86_SI] = 4, [PERF_REG_X86_DI] = 5, [PERF_REG_X86_BP] = 6, [PERF_REG_X86_SP] = 7};
    return number < PERF_REG_X86_R8 ? low[number % 8] : number - PERF_REG_X86_R8 + 8;
}
#elif defined(__aarch64__)
enum { PC = PERF_REG_ARM64_PC };
static const uint64_t GENERAL = UINT32_MAX;

static unsigned dwarf_number(unsigned number)
{
    return number;
}
#else
#error "loopscope records on x86-64 and aarch64"
#endif

uint64_t perf_registers_mask(bool all)
{
    return 1ULL << PC | (all ? GENERAL : 0);
}

void perf_registers_read(byte_reader *body, uint64_t mask, unwind_frame *frame)
{
    frame->is_interrupted = true;
    frame->known = 0;
    for (; mask; mask &= mask - 1) {
        unsigned number = (unsigned)__builtin_ctzll(mask);
        uint64_t value = bytes_read_fixed(body, sizeof value);
        if (number == PC) {
            frame->pc = value;
        } else {
            frame->values[dwarf_number(number)] = value;
            frame->known |= 1U << dwarf_number(number);
        }
    }
}
