/* Nests that keep their counter and bounds in vector registers, as gcc does for AMD's cores.
 * `rate_parked NAME` prints how often the inner loop ran in all, and how often it was entered. */
#include <string.h>

#include "spin.h"

enum { ROWS = 200000, LENGTH = 300 };

#define NEST(name, change)                                                                         \
    long name(long rows, long length);                                                             \
    __asm__(".text; .type " #name ", @function; " #name ": .cfi_startproc;"                        \
            "movq %rdi, %xmm1; mov %rsi, -8(%rsp); movq -8(%rsp), %xmm2; movq %rsi, %xmm3;"        \
            "xor %r8d, %r8d; xor %eax, %eax;"                                                      \
            "1: movd %xmm2, %esi; test %esi, %esi; jle 3f;"                                        \
            "movq %r8, %xmm4; movdqa %xmm4, %xmm5; xor %edx, %edx;"                                \
            "2: addsd %xmm0, %xmm0; inc %rdx; cmp %rsi, %rdx; jne 2b;"                             \
            "inc %eax; movq %xmm5, %r8;"                                                           \
            "3: " change "; inc %r8; movq %xmm1, -16(%rsp); cmp -16(%rsp), %r8; jne 1b;"           \
            "ret; .cfi_endproc; .size " #name ", . - " #name)

NEST(kept, "nop");
/* Every other row is empty. */
NEST(changed, "pxor %xmm3, %xmm2");

int main(int count, char **words)
{
    long (*nest)(long, long) = count > 1 && strcmp(words[1], "kept") == 0 ? kept : changed;
    long entries = 0;
    while (thread_seconds() < 0.4) {
        entries += nest(ROWS, LENGTH);
    }
    printf("%ld %ld\n", entries * LENGTH, entries);
    return 0;
}
