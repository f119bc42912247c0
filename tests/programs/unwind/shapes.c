/* Frames of many shapes, between two SIGUSR2. With an argument it repeats them for ever. */
#include <alloca.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SHAPE __attribute__((noinline))

static volatile long sink;
static volatile int three = 3;
static char alternate_stack[1 << 16];

/* In by_hand_*.s, if that is linked. It calls `callback` from each of its frames. */
__attribute__((weak)) void by_hand(void (*callback)(void));

SHAPE static void use(void *bytes)
{
    __asm__ volatile("" : : "r"(bytes) : "memory");
}

SHAPE static void leaf(void)
{
    sink += three;
}

SHAPE static long many_registers(long a, long b, long c, long d, long e, long f)
{
    if (a == 0) { /* shrink-wrapped */
        return b;
    }
    long inner = many_registers(a - 1, c, d, e, f, b);
    leaf();
    return inner * a + b * sink + c * sink + d * sink + e * sink + f;
}

SHAPE static void large_frame(void)
{
    char bytes[40000];
    use(bytes);
}

SHAPE static void growing_frame(int count)
{
    for (int i = 1; i <= count; i++) {
        use(alloca((size_t)i * 40));
    }
    large_frame();
    sink++;
}

SHAPE static void aligned_frame(void)
{
    _Alignas(128) char bytes[256];
    use(bytes);
}

SHAPE static void aligned_growing_frame(int count)
{
    _Alignas(64) char fixed[64];
    char variable[count * 16];
    use(fixed);
    use(variable);
    aligned_frame();
    sink += count;
}

/* Its frame pointer is lost if the epilogue of its callee is misread. */
SHAPE static void around_aligned(int count)
{
    char variable[count * 16];
    use(variable);
    aligned_growing_frame(count);
    use(variable);
}

SHAPE static long sum(int count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    long total = 0;
    for (int i = 0; i < count; i++) {
        total += va_arg(arguments, int);
    }
    va_end(arguments);
    return total;
}

SHAPE static void choose(int which)
{
    switch (which) {
    case 0:
        leaf();
        break;
    case 1:
        sink = sum(9, 1, 2, 3, 4, 5, 6, 7, 8, 9);
        break;
    case 2:
        growing_frame(three);
        break;
    case 3:
        around_aligned(three);
        break;
    case 4:
        sink = many_registers(three, 1, 2, 3, 4, 5);
        break;
    case 5:
        large_frame();
        break;
    default:
        abort();
    }
    sink += which;
}

#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>

SHAPE static void scalable_frame(void)
{
    svfloat64_t vector = svdup_f64((double)sink);
    use(&vector);
    sink++;
}
#endif

static int compare(const void *a, const void *b)
{
    leaf();
    return *(const int *)a - *(const int *)b;
}

static void handle(int number, siginfo_t *details, void *context)
{
    (void)number, (void)details, (void)context;
    for (int i = 0; i < 6; i++) {
        choose(i);
    }
}

#ifdef __aarch64__
/* The kernel's trampoline, which qemu would otherwise put in anonymous memory. */
void restorer(void);
__asm__(".pushsection .text; .globl restorer; nop; restorer: mov x8, 139; svc 0; .popsection");
#endif

static void raise_on(int stack_flag)
{
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | stack_flag};
#ifdef __aarch64__
    action.sa_flags |= 0x04000000; /* SA_RESTORER */
    action.sa_restorer = restorer;
#endif
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
}

SHAPE static void run_all(void)
{
    raise_on(0);
    raise_on(SA_ONSTACK);
    int numbers[] = {5, 2, 7, 1};
    qsort(numbers, 4, sizeof *numbers, compare);
    struct timespec now;
    clock_getres(CLOCK_MONOTONIC, &now);
    sink += time(NULL) + (long)strnlen(alternate_stack, (size_t)three);
#ifdef __ARM_FEATURE_SVE
    scalable_frame();
#endif
    if (by_hand) {
        by_hand(leaf);
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    sigaltstack(&(stack_t){.ss_sp = alternate_stack, .ss_size = sizeof alternate_stack}, NULL);
    raise(SIGUSR2);
    run_all();
    if (argc == 1) {
        return raise(SIGUSR2);
    }
    for (;;) {
        run_all();
        for (int i = 0; i < 300; i++) {
            struct timespec now;
            clock_gettime(CLOCK_MONOTONIC, &now);
            choose(i % 6);
        }
    }
}
