/* `rate_nests NUMBER` runs one of three nests, and prints its FLOPs. It is small, so that the
 * recorder's budget covers all of it even on an emulated CPU. */
#include <stdio.h>

#define APART __attribute__((noinline))

enum { ROWS = 40, LENGTH = 2000, SHORT_LENGTH = 48 };

static volatile long opaque[] = {LENGTH, SHORT_LENGTH, 3000};
double a[2 * LENGTH], b[2 * LENGTH], c[LENGTH];

APART long pointers(void)
{
    long n = opaque[0];
    double *to = a;
    for (const double *from = b, *end = b + n; from != end;) {
        *to++ = 2.5 * *from++;
    }
    return n;
}

APART long stencil(void)
{
    long n = opaque[0];
    for (long i = n; i > 0; i--) {
        a[i] = 0.3 * (b[i - 1] + b[i] + b[i + 1]);
    }
    return 3 * n;
}

APART long short_rows(void)
{
    long n = opaque[1];
    for (long i = 0; i < ROWS; i++) {
        for (long j = 0; j < n; j++) {
            a[i * (n + 3) + j] = b[i * (n + 3) + j] * c[j] + 1.0;
        }
    }
    return 2 * n * ROWS;
}

int main(int count, char **words)
{
    static long (*const NESTS[])(void) = {pointers, stencil, short_rows};
    long (*nest)(void) = NESTS[count > 1 ? words[1][0] - '0' : 0];
    long flops = 0;
#ifdef LONG_CALLER
    __asm__ volatile(".rept 200; nop; .endr");
#endif
    for (long left = opaque[2]; left > 0; left--) {
        flops += nest();
    }
    printf("%ld\n", flops);
    return 0;
}
