// Landing pads that rejoin a loop, and one with a loop of its own.
#include <stdexcept>
#include <vector>

volatile long sink;

extern "C" {

__attribute__((noinline)) void risky(long value)
{
    if (value == sink) {
        throw std::runtime_error("refused");
    }
}

void catches_in_loop(long n)
{
    for (long i = 0; i < n; i++) {
        try {
            risky(i);
            sink = i;
        } catch (const std::exception &) {
            sink = -i;
        }
    }
}

void loops_in_handler(long n)
{
    try {
        risky(n);
    } catch (...) {
        while (sink != n) {
            sink = sink + 1;
        }
    }
}

long checked_access(const std::vector<long> &values, const long *indexes)
{
    long sum = 0;
    for (; *indexes >= 0; indexes++) {
        sum += values.at(static_cast<std::size_t>(*indexes));
    }
    return sum;
}
}

int main()
{
    return 0;
}
