#include "machine/limits/kernels.h"

/* clang-format off */
#if defined(__x86_64__)

#define VECTORS "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",    \
                "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"
#define EACH(numbers, code) ".irp r," numbers "\n" code "\n.endr\n"

/* More independent chains than latency times units. They work on zeros, which never turn
 * subnormal. */
#define CHAINS "0,1,2,3,4,5,6,7,8,9,10,11,12,13"
enum { CHAIN_COUNT = 14, COPIES = 4 };

#define CLEAR EACH(CHAINS ",14,15", "xorps %%xmm\\r, %%xmm\\r")
/* Upper halves that are left in use slow down the SSE code that follows. */
#define LEAVE_AVX "vzeroupper"

#define STEP_KERNEL(name, body, leave)                                                             \
    static void name(uint64_t steps)                                                               \
    {                                                                                              \
        __asm__ volatile(CLEAR ".p2align 6\n1:\n.rept 4\n" body ".endr\n"                          \
                         "dec %0\njnz 1b\n" leave : "+r"(steps) : : "cc", VECTORS);                \
    }

#define FUSED(name, type, reg)                                                                     \
    STEP_KERNEL(name, EACH(CHAINS, "vfmadd231" type " %%" reg "14, %%" reg "15, %%" reg "\\r"),    \
                LEAVE_AVX)
#define PLAIN(name, type)                                                                          \
    STEP_KERNEL(name, EACH("0,1,2,3,4,5,6", "mul" type " %%xmm14, %%xmm\\r")                       \
                      EACH("7,8,9,10,11,12,13", "add" type " %%xmm15, %%xmm\\r"), "")
#define PLAIN_AVX(name, type)                                                                      \
    STEP_KERNEL(name, EACH("0,1,2,3,4,5,6", "vmul" type " %%ymm14, %%ymm\\r, %%ymm\\r")            \
                      EACH("7,8,9,10,11,12,13", "vadd" type " %%ymm15, %%ymm\\r, %%ymm\\r"),       \
                LEAVE_AVX)

FUSED(fused_double, "sd", "xmm")
FUSED(fused_single, "ss", "xmm")
FUSED(fused_doubles_128, "pd", "xmm")
FUSED(fused_singles_128, "ps", "xmm")
FUSED(fused_doubles_256, "pd", "ymm")
FUSED(fused_singles_256, "ps", "ymm")
FUSED(fused_doubles_512, "pd", "zmm")
FUSED(fused_singles_512, "ps", "zmm")
PLAIN(plain_double, "sd")
PLAIN(plain_single, "ss")
PLAIN(plain_doubles_128, "pd")
PLAIN(plain_singles_128, "ps")
PLAIN_AVX(plain_doubles_256, "pd")
PLAIN_AVX(plain_singles_256, "ps")

/* `body` handles vector number \r of each stream. */
#define STREAM_KERNEL(name, size, enter, body, leave)                                              \
    static void name(char *start, size_t length, uint64_t passes)                                  \
    {                                                                                              \
        char *at = NULL;                                                                           \
        __asm__ volatile(enter "\n1: mov %[start], %[at]\n.p2align 5\n2:\n" EACH("0,1,2,3", body)  \
                         "add $4*" size ", %[at]\ncmp %[end], %[at]\njb 2b\n"                      \
                         "dec %[passes]\njnz 1b\n" leave                                           \
                         : [at] "=&r"(at), [passes] "+&r"(passes)                                  \
                         : [start] "r"(start), [end] "r"(start + length), [gap] "r"(length),       \
                           [gaps] "r"(3 * length)                                                  \
                         : "cc", "memory", VECTORS);                                               \
    }

#define READ(name, move, size, reg, leave)                                                         \
    STREAM_KERNEL(name, size, "",                                                                  \
                  move " \\r*" size "(%[at]), %%" reg "0\n"                                        \
                  move " \\r*" size "(%[at],%[gap]), %%" reg "1\n"                                 \
                  move " \\r*" size "(%[at],%[gap],2), %%" reg "2\n"                               \
                  move " \\r*" size "(%[at],%[gaps]), %%" reg "3", leave)
#define TRIAD_AVX(name, size, reg)                                                                 \
    STREAM_KERNEL(name, size, "vmovapd (%[start],%[gap]), %%" reg "15",                            \
                  "vmulpd \\r*" size "(%[at],%[gap]), %%" reg "15, %%" reg "0\n"                   \
                  "vaddpd \\r*" size "(%[at],%[gap],2), %%" reg "0, %%" reg "0\n"                  \
                  "vmovapd %%" reg "0, \\r*" size "(%[at])", LEAVE_AVX)

READ(read_128, "movapd", "16", "xmm", "")
READ(read_256, "vmovapd", "32", "ymm", LEAVE_AVX)
READ(read_512, "vmovapd", "64", "zmm", LEAVE_AVX)
STREAM_KERNEL(triad_128, "16", "movapd (%[start],%[gap]), %%xmm15",
              "movapd \\r*16(%[at],%[gap]), %%xmm0\nmulpd %%xmm15, %%xmm0\n"
              "addpd \\r*16(%[at],%[gap],2), %%xmm0\nmovapd %%xmm0, \\r*16(%[at])", "")
TRIAD_AVX(triad_256, "32", "ymm")
TRIAD_AVX(triad_512, "64", "zmm")

/* Recent Intel cores fold a chain that adds constants, and a small constant that a register is
 * known to hold. So each sum feeds the other. */
static void add_chain(uint64_t steps)
{
    uint64_t a = steps;
    uint64_t b = ~steps;
    __asm__ volatile(".p2align 6\n1:\n.rept 64\nadd %1, %2\nadd %2, %1\n.endr\ndec %0\njnz 1b"
                     : "+r"(steps), "+r"(a), "+r"(b) : : "cc");
}
/* clang-format on */

kernel_set kernels_for(const cpu_kind *cpu)
{
    enum { PLAIN_FLOPS = CHAIN_COUNT * COPIES, FUSED_FLOPS = 2 * PLAIN_FLOPS };
    const kernel_set fused = {.flops = {{0, FUSED_FLOPS, fused_double, fused_single},
                                        {128, FUSED_FLOPS, fused_doubles_128, fused_singles_128},
                                        {256, FUSED_FLOPS, fused_doubles_256, fused_singles_256}}};
    const kernel_set plain = {.flops = {{0, PLAIN_FLOPS, plain_double, plain_single},
                                        {128, PLAIN_FLOPS, plain_doubles_128, plain_singles_128},
                                        {256, PLAIN_FLOPS, plain_doubles_256, plain_singles_256}}};
    kernel_set set = cpu->has_fma ? fused : plain;
    uint32_t bits = cpu->vector_bits;
    set.flops[3] = (flop_kernel){512, FUSED_FLOPS, fused_doubles_512, fused_singles_512};
    set.flop_count = bits >= 512 ? 4 : bits >= 256 ? 3 : 2;
    set.clock = add_chain;
    set.read = bits >= 512 ? read_512 : bits >= 256 ? read_256 : read_128;
    set.triad = bits >= 512 ? triad_512 : bits >= 256 ? triad_256 : triad_128;
    return set;
}

#elif defined(__aarch64__)
/* clang-format off */

#define VECTORS "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12",   \
                "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23",       \
                "v24", "v25"
#define EACH(numbers, code) ".irp r," numbers "\n" code "\n.endr\n"

/* More independent chains than latency times units, which is 18 on A64FX. They work on zeros, which
 * never turn subnormal. */
#define CHAINS "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23"
enum { CHAIN_COUNT = 24, COPIES = 4 };

/* The compiler builds for a CPU without SVE, so it keeps nothing in a predicate. */
#define ENTER_SVE ".arch_extension sve\nptrue p0.b\n"

#define STEP_KERNEL(name, enter, body)                                                             \
    static void name(uint64_t steps)                                                               \
    {                                                                                              \
        __asm__ volatile(enter EACH(CHAINS ",24,25", "movi v\\r\\().2d, #0")                       \
                         ".p2align 6\n1:\n" EACH(CHAINS "," CHAINS "," CHAINS "," CHAINS, body)    \
                         "subs %0, %0, #1\nb.ne 1b" : "+r"(steps) : : "cc", VECTORS);              \
    }

STEP_KERNEL(fused_double, "", "fmadd d\\r, d24, d25, d\\r")
STEP_KERNEL(fused_single, "", "fmadd s\\r, s24, s25, s\\r")
STEP_KERNEL(neon_doubles, "", "fmla v\\r\\().2d, v24.2d, v25.2d")
STEP_KERNEL(neon_singles, "", "fmla v\\r\\().4s, v24.4s, v25.4s")
STEP_KERNEL(sve_doubles, ENTER_SVE, "fmla z\\r\\().d, p0/m, z24.d, z25.d")
STEP_KERNEL(sve_singles, ENTER_SVE, "fmla z\\r\\().s, p0/m, z24.s, z25.s")

/* `body` handles vector number \r of the streams at x9 to x12, and `advance` moves x\r on. */
#define STREAM_KERNEL(name, enter, body, advance)                                                  \
    static void name(char *start, size_t length, uint64_t passes)                                  \
    {                                                                                              \
        __asm__ volatile(enter "\n1: mov x9, %[start]\nadd x10, x9, %[gap]\n"                      \
                         "add x11, x10, %[gap]\nadd x12, x11, %[gap]\n.p2align 5\n2:\n"            \
                         EACH("0,1,2,3", body) EACH("9,10,11,12", advance)                         \
                         "cmp x9, %[end]\nb.lo 2b\nsubs %[passes], %[passes], #1\nb.ne 1b"         \
                         : [passes] "+&r"(passes)                                                  \
                         : [start] "r"(start), [end] "r"(start + length), [gap] "r"(length)        \
                         : "cc", "memory", "x9", "x10", "x11", "x12", VECTORS);                    \
    }

STREAM_KERNEL(neon_read, "",
              "ldr q0, [x9, #\\r*16]\nldr q1, [x10, #\\r*16]\n"
              "ldr q2, [x11, #\\r*16]\nldr q3, [x12, #\\r*16]", "add x\\r, x\\r, #64")
STREAM_KERNEL(neon_triad, "ldr q24, [%[start], %[gap]]",
              "ldr q0, [x10, #\\r*16]\nldr q1, [x11, #\\r*16]\n"
              "fmla v1.2d, v0.2d, v24.2d\nstr q1, [x9, #\\r*16]", "add x\\r, x\\r, #64")
STREAM_KERNEL(sve_read, ENTER_SVE,
              "ld1d z0.d, p0/z, [x9, #\\r, mul vl]\nld1d z1.d, p0/z, [x10, #\\r, mul vl]\n"
              "ld1d z2.d, p0/z, [x11, #\\r, mul vl]\nld1d z3.d, p0/z, [x12, #\\r, mul vl]",
              "addvl x\\r, x\\r, #4")
STREAM_KERNEL(sve_triad, ENTER_SVE "ld1b z24.b, p0/z, [%[start], %[gap]]",
              "ld1d z0.d, p0/z, [x10, #\\r, mul vl]\nld1d z1.d, p0/z, [x11, #\\r, mul vl]\n"
              "fmla z1.d, p0/m, z0.d, z24.d\nst1d z1.d, p0, [x9, #\\r, mul vl]",
              "addvl x\\r, x\\r, #4")

/* Each sum feeds the other, so that no core can fold the chain. */
static void add_chain(uint64_t steps)
{
    uint64_t a = steps;
    uint64_t b = ~steps;
    __asm__ volatile(".p2align 6\n1:\n.rept 64\nadd %1, %1, %2\nadd %2, %2, %1\n.endr\n"
                     "subs %0, %0, #1\nb.ne 1b" : "+r"(steps), "+r"(a), "+r"(b) : : "cc");
}
/* clang-format on */

kernel_set kernels_for(const cpu_kind *cpu)
{
    enum { FUSED_FLOPS = 2 * CHAIN_COUNT * COPIES };
    uint32_t bits = cpu->vector_bits;
    /* At 128 bits it shares NEON's units. Four vectors must also divide a stream. */
    bool uses_sve = cpu->has_sve && bits > 128 && STREAM_GRAIN % (4 * bits / 8) == 0;
    return (kernel_set){.clock = add_chain,
                        .flops = {{0, FUSED_FLOPS, fused_double, fused_single},
                                  {128, FUSED_FLOPS, neon_doubles, neon_singles},
                                  {bits, FUSED_FLOPS, sve_doubles, sve_singles}},
                        .flop_count = uses_sve ? 3 : 2,
                        .read = uses_sve ? sve_read : neon_read,
                        .triad = uses_sve ? sve_triad : neon_triad};
}

#else
kernel_set kernels_for(const cpu_kind *cpu)
{
    (void)cpu;
    return (kernel_set){0};
}
#endif
