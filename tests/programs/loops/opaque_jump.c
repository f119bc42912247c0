/* Spins in a loop that is closed by a jump which no analysis can follow. */
#include "spin.h"

void opaque(long count);

__asm__(".text\n"
        ".type opaque, @function\n"
        "opaque: call 2f\n"
        "1:  dec %rdi\n"
        "    jz 3f\n"
        "    jmp *%rax\n"
        "2:  mov (%rsp), %rax\n"
        "3:  ret\n"
        ".size opaque, . - opaque\n");

int main(void)
{
    REPEAT_FOR("opaque", 0.15, opaque(1000000));
    return 0;
}
