/* Spins in x86-64 code that it writes into anonymous memory, then moves it with mremap(). */
#include <string.h>
#include <sys/mman.h>

#include "spin.h"

int main(void)
{
    /* mov $1000000, %ecx; 1: dec %ecx; jnz 1b; ret */
    const unsigned char code[] = {0xb9, 0x40, 0x42, 0x0f, 0x00, 0xff, 0xc9, 0x75, 0xfc, 0xc3};
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *elsewhere = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    mprotect(page, 4096, PROT_READ | PROT_EXEC);
    REPEAT_FOR("generated", 0.2, ((void (*)(void))page)());
    page = mremap(page, 4096, 4096, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere);
    REPEAT_FOR("generated", 0.2, ((void (*)(void))page)());
    return 0;
}
