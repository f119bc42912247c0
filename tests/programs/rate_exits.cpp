// Loops that never reach their bound, though nothing that returns says so. `rate_exits NAME` runs
// one, and prints how often its innermost loop ran in all, and how often that was entered.
#include <csetjmp>
#include <cstdio>
#include <string>
#include <vector>

#define APART __attribute__((noinline))

namespace
{

const long BOUND = 200000;
const long WORK = 200000000;

const double *ones;
volatile double sink;
std::jmp_buf way_out;

APART void thrown(long bound, double limit)
{
    double sum = 0;
    for (long i = 0; i < bound; i++) {
        sum += ones[i];
        if (sum >= limit) {
            throw 1;
        }
    }
    sink = sum;
}

APART void jumped(long bound, double limit)
{
    double sum = 0;
    for (long i = 0; i < bound; i++) {
        sum += ones[i];
        if (sum >= limit) {
            std::longjmp(way_out, 1);
        }
    }
    sink = sum;
}

APART void check(double sum, double limit)
{
    if (sum >= limit) {
        throw 1;
    }
}

APART void in_callee(long bound, double limit)
{
    double sum = 0;
    for (long i = 0; i < bound; i++) {
        sum += ones[i];
        check(sum, limit);
    }
    sink = sum;
}

APART void triangle(long bound, double limit)
{
    for (long i = 1; i <= bound; i++) {
        double sum = 0;
        for (long k = 0; k < i; k++) {
            sum += ones[k];
        }
        check(sum, limit);
    }
}

APART void attempt(void (*volatile loop)(long, double), long limit)
{
    static const volatile long bound = BOUND;
    if (setjmp(way_out) == 0) {
        try {
            loop(bound, static_cast<double>(limit));
        } catch (int) {
            sink = 0;
        }
    }
}

} // namespace

int main(int count, char **words)
{
    const std::string name = count > 1 ? words[1] : "";
    const std::vector<double> values(BOUND, 1);
    ones = values.data();
    if (name == "triangle") {
        const long rows = BOUND / 10;
        attempt(triangle, rows);
        std::printf("%ld %ld\n", rows * (rows + 1) / 2, rows);
        return 0;
    }
    auto *const loop = name == "jumped" ? jumped : name == "in_callee" ? in_callee : thrown;
    const long least = name == "whole" ? BOUND + 1 : name == "at_random" ? 1 : BOUND / 10;
    const long spread = name == "at_random" ? BOUND : 1;
    const long entries = WORK / (least + spread / 2);
    long iterations = 0;
    for (long entry = 0; entry < entries; entry++) {
        const long limit = least + entry * 123607 % spread;
        attempt(loop, limit);
        iterations += limit < BOUND ? limit : BOUND;
    }
    std::printf("%ld %ld\n", iterations, entries);
}
