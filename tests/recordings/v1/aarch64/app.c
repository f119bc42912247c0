/* The program of the recording beside it. It has no C library, so that the one kept binary is this.
 * Built with: aarch64-linux-gnu-gcc -O3 -g -march=armv8-a+sve -mbranch-protection=standard -static
 * -nostdlib -fno-stack-protector -Wl,-e,begin -fdebug-prefix-map=$PWD=/src
 * Recorded under qemu, with 256-bit SVE and 8 cycles for each instruction, by:
 * loopscope record --rate 1000 --event cycles,instructions,ref-cycles -- ./app */
enum { LENGTH = 4096 };
/* NOLINTBEGIN(clang-diagnostic-unknown-attributes) */
static float x[LENGTH], y[LENGTH];

/* 20,000,000 instructions. */
__attribute__((noipa)) static void count(void)
{
    long turns = 10000000;
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(turns) : : "cc");
}

__attribute__((noipa)) static void add(float *restrict sums, const float *restrict terms, int size)
{
    for (int i = 0; i < size; i++) {
        sums[i] += 0.5F * terms[i];
    }
}

/* Its return address is signed. */
__attribute__((noipa)) static void work(void)
{
    count();
    for (int turn = 0; turn < 4000; turn++) {
        add(y, x, LENGTH);
    }
}

_Noreturn void begin(void)
{
    __asm__(".cfi_undefined x30");
    work();
    __asm__ volatile("mov x0, 0; mov x8, 94; svc 0");
    __builtin_unreachable();
}
/* NOLINTEND(clang-diagnostic-unknown-attributes) */
