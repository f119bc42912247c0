/* The compiler makes two loops of `split`. Each takes less time than `whole`, and both more. */
#include "spin.h"

enum { SIZE = 400000 };

float a[SIZE], b[SIZE];

__attribute__((noinline)) void split(int divides)
{
    for (int i = 0; i < SIZE; i++) { /* loop split */
        a[i] = divides ? a[i] / (b[i] + 1) : a[i] * b[i];
    }
}

__attribute__((noinline)) void whole(void)
{
    for (int i = 0; i < SIZE; i++) {
        a[i] += b[i];
    }
}

int main(int count, char **words)
{
    REPEAT_FOR("split", 0.2, split(count < 0));
    REPEAT_FOR("split", 0.2, split(count > 0));
    REPEAT_FOR("whole", 0.3, whole());
    return a[0] > 1 || !words;
}
