/* Two C functions whose names are also C++ type codes, with one and three parts of the time. */
#include "spin.h"

__attribute__((noinline)) void a(void) /* declares a */
{
    SPIN("a", 0.06); /* spins in a */
}

void f(void);

int main(void)
{
    a();
    f();
    return 0;
}
