/* Spins for ever on a stack from makecontext(). */
#include <signal.h>
#include <ucontext.h>

static char stack[1 << 16];
static volatile long sink;

static void spin(void)
{
    raise(SIGUSR2);
    for (;;) {
        sink++;
    }
}

int main(void)
{
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    context.uc_link = 0;
    makecontext(&context, spin, 0);
    return setcontext(&context);
}
