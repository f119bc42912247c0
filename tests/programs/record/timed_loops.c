/* Loops of different kinds that take turns, and that time themselves. */
#include <math.h>
#include <stdlib.h>

#include "spin.h"

enum { SIZE = 1 << 20, SIDE = 160 };

static double a[SIZE], b[SIZE], c[SIZE];

__attribute__((noinline)) void triad(void)
{
    for (int i = 0; i < SIZE; i++) { /* loop triad */
        a[i] = b[i] + 3 * c[i];
    }
}

__attribute__((noinline)) void roots(void)
{
    for (int i = 0; i < SIZE; i++) { /* loop roots */
        a[i] = sqrt(b[i]) / (1 + c[i]);
    }
}

__attribute__((noinline)) void product(int side)
{
    for (int i = 0; i < side; i++) { /* loop product */
        for (int j = 0; j < side; j++) {
            for (int k = 0; k < side; k++) {
                a[i * side + j] += b[i * side + k] * c[k * side + j];
            }
        }
    }
}

int main(int count, char **words)
{
    (void)words;
    for (int i = 0; i < SIZE; i++) {
        a[i] = b[i] = c[i] = i;
    }
    for (int turn = 0; turn < 10; turn++) {
        REPEAT_FOR("triad", 0.05, triad());
        REPEAT_FOR("roots", 0.08, roots());
        REPEAT_FOR("product", 0.11, product(SIDE + count));
    }
    return a[1] < 0;
}
