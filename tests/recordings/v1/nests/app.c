/* The program of the recording beside it, built as ../app.c is. `rows` adds 4e8 times. */
static double cells[1000];
static volatile double total;
static volatile long length = 1000;

__attribute__((noinline)) static void rows(long n)
{
    double sum = 0;
    for (long i = 0; i < n; i++) {
        sum += cells[i];
    }
    total = sum;
}

_Noreturn void begin(void)
{
    __asm__(".cfi_undefined rip");
    cells[length - 1] = 1;
    for (long r = 0; r < 400000; r++) {
        rows(length);
    }
    __asm__ volatile("syscall" : : "a"(231), "D"(0));
    __builtin_unreachable();
}
