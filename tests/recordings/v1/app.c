/* The program of the recording beside it. It has no C library, so that the one kept binary is this.
 * Built with: gcc -O2 -g -static -nostdlib -fno-stack-protector -Wl,-e,begin
 * -fdebug-prefix-map=$PWD=/src */
static volatile char pages[64 << 12];

__attribute__((noinline)) static void count(long turns)
{
    for (volatile long turn = 0; turn < turns; turn = turn + 1) {
    }
}

/* Its frame is larger than the kernel's copy, so its callers are inferred. */
__attribute__((noinline)) static void large(void)
{
    volatile char array[128 << 10];
    for (int i = 0; i < 8; i++) {
        array[i << 12] = 1;
        count(30000000 + array[0]);
    }
}

_Noreturn void begin(void)
{
    __asm__(".cfi_undefined rip");
    for (int page = 0; page < 64; page++) {
        pages[page << 12] = 1;
    }
    count(120000000);
    large();
    __asm__ volatile("syscall" : : "a"(231), "D"(0));
    __builtin_unreachable();
}
