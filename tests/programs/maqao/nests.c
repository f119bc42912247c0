/* nests SECONDS: a loop at each of the four levels, and a function that has none. */
#include <stdlib.h>

#include "spin.h"

static volatile int size = 4;
static volatile int sink;

__attribute__((noinline)) void kernel_flat(void)
{
    for (volatile int i = 0; i < 200000; i = i + 1) { /* flat */
    }
}

__attribute__((noinline)) void kernel_deep(void)
{
    for (int i = 0; i < 2000 * size; i++) {  /* outer */
        for (int j = 0; j < size; j++) {     /* middle */
            for (int k = 0; k < size; k++) { /* inner */
                sink = k;
            }
        }
    }
}

/* Three multiplications and two additions. */
__attribute__((noinline)) double straight(double a, double b, double c, double d)
{
    return a * b + c * d * a + b;
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 0.1;
#pragma omp parallel
    {
        REPEAT_FOR("flat", seconds, kernel_flat());
        REPEAT_FOR("deep", seconds / 2, kernel_deep());
    }
    return straight(seconds, argc, 0, 0) < 0;
}
