// Exceptions pass through a counted loop, and are caught in another.
#include <cstdio>

namespace
{
long destroyed;

struct guard {
    ~guard()
    {
        destroyed++;
    }
};

__attribute__((noinline)) void check(long i)
{
    if (i == 999) {
        throw 1;
    }
}
} // namespace

extern "C" __attribute__((noinline)) void thrown_through(double *sum)
{
    double x = *sum;
    for (long i = 0; i < 2000; i++) {
        guard counted;
        check(i);
        x += 2;
        __asm__ volatile("sqrtsd %0, %0; sqrtsd %0, %0" : "+x"(x));
        *sum = x;
    }
}

int main()
{
    const long rounds = 1000;
    double sum = 0;
    long caught = 0;
    for (long i = 0; i < rounds; i++) {
        try {
            thrown_through(&sum);
        } catch (int one) {
            caught += one;
        }
    }
    std::printf("count thrown_through single %ld %ld\nsum %a %ld %ld\n", 1000 * rounds, rounds, sum,
                caught, destroyed);
}
